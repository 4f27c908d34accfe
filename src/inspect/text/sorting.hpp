// One stable sort for the whole layer. A standard sort for each type and order would double its compile time.
#pragma once

#include <array>
#include <concepts>
#include <utility>
#include <vector>

#include "inspect/text/quantities.hpp"

namespace weft::detail::profiling {

/// Compared from the left. Negate a number to put the largest first.
using SortKey = std::array<std::int64_t, 4>;

/// The keys' positions, from the smallest key to the largest. Equal keys keep their order.
std::vector<Index> sorted_order(const std::vector<SortKey>& keys);

template <class T, std::invocable<const T&> KeyOf>
void sort_by(std::vector<T>& items, KeyOf key_of) {
  std::vector<SortKey> keys(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) keys[index] = key_of(items[index]);
  std::vector<T> sorted(items.size());
  T* next = sorted.data();
  for (const Index index : sorted_order(keys)) *next++ = std::move(items[index]);
  items = std::move(sorted);
}

void sort_times(std::vector<Nanos>& times);

/// Time that belongs to a name or a unit.
struct Share {
  Index owner = none;
  Nanos time = 0;
};

/// One share for each owner, the largest first.
std::vector<Share> add_up(std::vector<Share> shares);

}  // namespace weft::detail::profiling
