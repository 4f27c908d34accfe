// A WaitQueue as a mutex: its value is the holder, or 0, and unlocking hands it to the first waiter.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

#include "scheduler/wait_queue/queue_lock.hpp"
#include "weft/priority.hpp"

namespace weft::detail {
struct CoroutineStack;
struct JobContext;
}  // namespace weft::detail

namespace weft::detail::ownership {

/// The address of the holder's JobContext. Its low bits hold the most that a Mutex knows it to have been
/// lent, so that a waiter can tell without looking at the holder whether to lend. A waiter's tag is the same.
using Holder = std::int64_t;

inline constexpr Holder nobody = 0;
inline constexpr Holder priority_bits = 3;
inline constexpr Holder barges = 4;  // In a tag: wake it when its turn comes, and leave the lock free.

inline Holder holder_for(const JobContext* context, Priority priority = Priority::high) {
  return reinterpret_cast<std::intptr_t>(context) | static_cast<Holder>(priority);
}
inline const JobContext* context_of(Holder holder) {
  return reinterpret_cast<const JobContext*>(holder & ~(priority_bits | barges));
}

/// A coroutine has no context that lasts, so its stack stands for it.
inline constexpr Holder coroutine_bit = Holder{1} << 60;
inline Holder holder_for(const CoroutineStack& stack, Priority priority) {
  return reinterpret_cast<std::intptr_t>(&stack) | coroutine_bit | static_cast<Holder>(priority);
}
/// Null if the holder is no coroutine.
inline const CoroutineStack* stack_of(Holder holder) {
  if (holder < coroutine_bit) return nullptr;
  return reinterpret_cast<const CoroutineStack*>(context_of(holder & ~coroutine_bit));
}

inline Priority priority_of(Holder holder) { return static_cast<Priority>(holder & priority_bits); }
inline Holder with_priority(Holder holder, Priority priority) {
  return (holder & ~priority_bits) | static_cast<Holder>(priority);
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

enum class Enlisted { holds_it, queued, queued_behind_less_urgent };

/// Queues the waiter, unless it can take the mutex now. One that is released holds it, unless it barges.
inline Enlisted enlist(QueueLock& lock, Waiter& waiter, Holder taker) {
  if (lock.value == nobody) {
    lock.value = taker & ~barges;
    return Enlisted::holds_it;
  }
  const Priority ahead =
      std::max(priority_of(lock.value), priority_of(lock.back() != nullptr ? lock.back()->tag : 0));
  waiter.tag = taker;
  lock.push_back(waiter);
  return ahead > priority_of(taker) ? Enlisted::queued_behind_less_urgent : Enlisted::queued;
}

inline Enlisted enlist(WaitQueue& queue, Waiter& waiter, Holder taker) {
  QueueLock lock(queue);
  return enlist(lock, waiter, taker);
}

inline void hand_on(QueueLock& lock) {
  const Waiter* const next = lock.release_one();
  lock.value = next != nullptr && (next->tag & barges) == 0 ? next->tag : nobody;
}

/// False, with nothing done, if `giver` does not hold it.
inline bool give_up(WaitQueue& queue, const JobContext* giver) {
  const auto unless_anyone_waits = [giver](Holder holder, bool anyone_waits) {
    return context_of(holder) == giver && !anyone_waits ? std::optional(nobody) : std::nullopt;
  };
  if (try_change(queue, unless_anyone_waits)) return true;
  QueueLock lock(queue);
  if (context_of(lock.value) != giver) return false;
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
