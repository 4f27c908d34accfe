// A WaitQueue as a flag that stays raised. Events and requests to cancel are these.
#pragma once

#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail::flag {

inline void raise(WaitQueue& queue) {
  QueueLock lock(queue);
  lock.value = 1;
  lock.release_all();
}

inline void lower(WaitQueue& queue) {
  QueueLock lock(queue);
  lock.value = 0;
}

/// Queues the waiter, unless the flag is raised.
inline bool enlist(WaitQueue& queue, Waiter& waiter) {
  QueueLock lock(queue);
  if (lock.value != 0) return false;
  lock.push_back(waiter);
  return true;
}

}  // namespace weft::detail::flag
