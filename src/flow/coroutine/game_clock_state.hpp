#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "weft/detail/relaxed.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft::detail {

struct GameClockState {
  /// A time, and the waiter's tag, which keeps equal times in order.
  using Key = std::pair<std::int64_t, std::int64_t>;

  const char* const name;
  WaitQueue frames{};  // Its value is the frame, and its waiters await the next. Its lock guards the rest.
  Relaxed<std::int64_t> time{};
  std::int64_t delays_begun = 0;
  std::map<Key, Waiter*> delays{};
};

}  // namespace weft::detail
