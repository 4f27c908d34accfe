// A WaitQueue as a number of permits, handed to waiters in order. Semaphores and background permits are
// these.
#pragma once

#include <cstdint>
#include <optional>

#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail::permits {

// A waiter's tag is how many it needs. Nobody overtakes one, or a large request could wait for ever.

inline bool try_take(WaitQueue& queue, std::int64_t count = 1) {
  return try_change(queue, [count](std::int64_t free, bool anyone_waits) {
    return free >= count && (!anyone_waits || count == 0) ? std::optional(free - count) : std::nullopt;
  });
}

/// Queues the waiter, unless it can take the permits now. A waiter that is released has been given them.
inline bool enlist(QueueLock& lock, Waiter& waiter, std::int64_t count = 1) {
  if (lock.value >= count && (lock.front() == nullptr || count == 0)) {
    lock.value -= count;
    return false;
  }
  waiter.tag = count;
  lock.push_back(waiter);
  return true;
}

inline bool enlist(WaitQueue& queue, Waiter& waiter, std::int64_t count = 1) {
  QueueLock lock(queue);
  return enlist(lock, waiter, count);
}

/// Also for when a waiter has left the queue, since those behind it may need less.
inline void hand_out(QueueLock& lock) {
  while (lock.front() != nullptr && lock.front()->tag <= lock.value) {
    Waiter& waiter = *lock.front();
    if (lock.release(waiter)) lock.value -= waiter.tag;
  }
}

inline void give(WaitQueue& queue, std::int64_t count) {
  const auto unless_anyone_waits = [count](std::int64_t free, bool anyone_waits) {
    return anyone_waits ? std::nullopt : std::optional(free + count);
  };
  if (try_change(queue, unless_anyone_waits)) return;
  QueueLock lock(queue);
  lock.value += count;
  hand_out(lock);
}

}  // namespace weft::detail::permits
