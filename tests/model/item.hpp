// What the checks send through queues.
#pragma once

#include <array>
#include <cstddef>

#include "check.hpp"
#include "weft/detail/work.hpp"

namespace model {

/// Its sender and its taker both write to it, so a transfer that does not order them is a race.
struct Item : weft::detail::Work {
  Item& sent() {
    uses.add(1);
    return *this;
  }

  Plain uses;
};

inline bool take(weft::detail::Work* item) {
  if (item != nullptr) static_cast<Item*>(item)->uses.add(10);
  return item != nullptr;
}

template <std::size_t Count>
void require_each_taken_once(const std::array<Item, Count>& items) {
  for (const Item& item : items) require(item.uses.get() == 11);
}

}  // namespace model
