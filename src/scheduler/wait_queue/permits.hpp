// A WaitQueue as a number of permits, handed to waiters in order. Semaphores and background permits are
// these.
#pragma once

#include <cstdint>
#include <optional>

#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail::permits {

inline bool try_take(WaitQueue& queue) {
  return try_change(
      queue, [](std::int64_t free, bool) { return free > 0 ? std::optional(free - 1) : std::nullopt; });
}

/// Queues the waiter, unless it can take a permit now. A waiter that is released has been given one.
inline bool enlist(QueueLock& lock, Waiter& waiter) {
  if (lock.value > 0) {
    --lock.value;
    return false;
  }
  lock.push_back(waiter);
  return true;
}

inline bool enlist(WaitQueue& queue, Waiter& waiter) {
  QueueLock lock(queue);
  return enlist(lock, waiter);
}

inline void give(WaitQueue& queue, std::int64_t count) {
  const auto unless_anyone_waits = [count](std::int64_t free, bool anyone_waits) {
    return anyone_waits ? std::nullopt : std::optional(free + count);
  };
  if (try_change(queue, unless_anyone_waits)) return;
  QueueLock lock(queue);
  while (count > 0 && lock.release_one() != nullptr) --count;
  lock.value += count;
}

}  // namespace weft::detail::permits
