// A WaitQueue as a mutex: its value is the holder, or 0, and unlocking hands it to the first waiter.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "scheduler/queue_lock.hpp"

namespace weft::detail::ownership {

/// The address of the holder's Frame, less the low bits that are always zero.
using Holder = std::int64_t;
inline constexpr Holder nobody = 0;

inline Holder holder_for(const void* frame) {
  return static_cast<Holder>(reinterpret_cast<std::uintptr_t>(frame) / alignof(void*));
}

inline bool try_take(WaitQueue& queue, Holder taker) {
  return try_change(
      queue, [taker](Holder holder, bool) { return holder == nobody ? std::optional(taker) : std::nullopt; });
}

/// The same in one step, for a caller that expects to find it free, or to race another core for it.
inline bool snatch(WaitQueue& queue, Holder taker) {
  std::int64_t free = WaitQueue::word_of(nobody);
  // Acquire: pairs with the release that gave it up.
  return queue.word.compare_exchange_strong(free, WaitQueue::word_of(taker), std::memory_order_acquire,
                                            std::memory_order_relaxed);
}

/// Queues the waiter, unless it can take the mutex now. A waiter that is released holds it.
inline bool enlist(WaitQueue& queue, Waiter& waiter, Holder taker) {
  QueueLock lock(queue);
  if (lock.value == nobody) {
    lock.value = taker;
    return false;
  }
  waiter.tag = taker;
  lock.push_back(waiter);
  return true;
}

inline void hand_on(QueueLock& lock) {
  const Waiter* const heir = lock.release_one();
  lock.value = heir != nullptr ? heir->tag : nobody;
}

/// False, with nothing done, if `giver` does not hold it.
inline bool give_up(WaitQueue& queue, Holder giver) {
  const auto unless_anyone_waits = [giver](Holder holder, bool anyone_waits) {
    return holder == giver && !anyone_waits ? std::optional(nobody) : std::nullopt;
  };
  if (try_change(queue, unless_anyone_waits)) return true;
  QueueLock lock(queue);
  if (lock.value != giver) return false;
  hand_on(lock);
  return true;
}

/// The same for a caller that is known to hold it, and that will wake the new holder itself.
inline Chain<Waiter> give_up_quietly(WaitQueue& queue) {
  QueueLock lock(queue);
  hand_on(lock);
  return lock.take_released();
}

}  // namespace weft::detail::ownership
