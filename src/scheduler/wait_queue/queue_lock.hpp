// The two ways to change a WaitQueue: in one atomic step, or under its lock. Every waitable object is built
// from these. While the lock is held nobody else changes the word, so unlocking is a plain store.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/chain.hpp"
#include "base/spin_lock.hpp"
#include "weft/detail/compiler.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft::detail {

/// Replaces the value with `change(value, anyone_waits)`, unless that gives nothing. Wakes nobody.
template <class Change>
WEFT_ALWAYS_INLINE bool try_change(WaitQueue& queue, const Change& change) {
  // Acquire and release, throughout this file, pair with each other: they pass on the list, and whatever the
  // object's users wrote before changing its value.
  std::int64_t word = queue.word.load(std::memory_order_acquire);
  for (Backoff backoff;;) {
    if ((word & WaitQueue::locked) != 0) [[unlikely]] {
      backoff.pause();
      word = queue.word.load(std::memory_order_acquire);
      continue;
    }
    const std::int64_t waiters = word & WaitQueue::has_waiters;
    const std::optional<std::int64_t> value = change(WaitQueue::value_of(word), waiters != 0);
    if (!value) return false;
    if (queue.word.compare_exchange_weak(word, WaitQueue::word_of(*value) | waiters,
                                         std::memory_order_acq_rel, std::memory_order_acquire)) {
      return true;
    }
    backoff.pause_after_collision();
    word = queue.word.load(std::memory_order_acquire);
  }
}

/// A hint, unless the caller has ordered it with fences.
inline bool has_waiters(const WaitQueue& queue) {
  return (queue.word.load(std::memory_order_relaxed) & WaitQueue::has_waiters) != 0;
}

inline void wake_all(Chain<Waiter> waiters) {
  while (Waiter* const waiter = waiters.pop_front()) waiter->wake(*waiter);
}

/// Holds a queue's lock. At its end it publishes `value`, and only then wakes those it has released, without
/// touching the queue again: any of them may destroy it.
class QueueLock {
 public:
  WEFT_ALWAYS_INLINE explicit QueueLock(WaitQueue& queue)
      : QueueLock(queue, queue.word.load(std::memory_order_relaxed) & ~WaitQueue::locked) {}

  /// With a guess at the word. Where another core has the cache line, that saves fetching it twice.
  WEFT_ALWAYS_INLINE QueueLock(WaitQueue& queue, std::int64_t word) : queue_(queue) {
    if (!try_lock(queue, word)) [[unlikely]] {
      word = lock_contended(queue, word);
    }
    value = WaitQueue::value_of(word);
  }

  QueueLock(const QueueLock&) = delete;
  QueueLock& operator=(const QueueLock&) = delete;

  WEFT_ALWAYS_INLINE ~QueueLock() {
    const std::int64_t waiters = queue_.first != nullptr ? WaitQueue::has_waiters : 0;
    queue_.word.store(WaitQueue::word_of(value) | waiters, std::memory_order_release);
    wake_all(released_);
  }

  Waiter* front() const { return queue_.first; }
  Waiter* back() const { return queue_.first != nullptr ? queue_.first->previous : nullptr; }
  Waiter* after(const Waiter& waiter) const { return waiter.next != queue_.first ? waiter.next : nullptr; }

  void push_back(Waiter& waiter) { insert(waiter, nullptr); }

  /// In front of `successor`, or last if that is null.
  void insert(Waiter& waiter, Waiter* successor) {
    Waiter* const next = successor != nullptr ? successor : queue_.first;
    waiter.next = next != nullptr ? next : &waiter;
    waiter.previous = next != nullptr ? next->previous : &waiter;
    waiter.previous->next = &waiter;
    waiter.next->previous = &waiter;
    if (successor == queue_.first) queue_.first = &waiter;
  }

  /// False if it is not queued.
  bool remove(Waiter& waiter) {
    if (waiter.previous == nullptr) return false;
    if (queue_.first == &waiter) queue_.first = after(waiter);
    waiter.previous->next = waiter.next;
    waiter.next->previous = waiter.previous;
    waiter.previous = nullptr;
    return true;
  }

  /// Removes a queued waiter, and ends its wait. False if its timer got there first: give it nothing then.
  bool release(Waiter& waiter) {
    remove(waiter);
    if (!waiter.claim(Waiter::Ending::signalled)) return false;
    released_.push_back(waiter);
    return true;
  }

  /// Releases the first waiter that has not timed out. The result is valid while the lock is held.
  Waiter* release_one() {
    while (Waiter* const waiter = front()) {
      if (release(*waiter)) return waiter;
    }
    return nullptr;
  }

  void release_all() {
    while (Waiter* const waiter = front()) release(*waiter);
  }

  template <class Predicate>
  void release_if(const Predicate& is_chosen) {
    for (Waiter* next = front(); next != nullptr;) {
      Waiter& waiter = *next;
      next = after(waiter);
      if (is_chosen(waiter)) release(waiter);
    }
  }

  /// For a caller that will wake them itself, later.
  Chain<Waiter> take_released() {
    const Chain<Waiter> released = released_;
    released_ = {};
    return released;
  }

  /// For waiters that another queue has released while this lock is held.
  void also_wake(Chain<Waiter> waiters) {
    while (Waiter* const waiter = waiters.pop_front()) released_.push_back(*waiter);
  }

  std::int64_t value = 0;

 private:
  WEFT_ALWAYS_INLINE static bool try_lock(WaitQueue& queue, std::int64_t& word) {
    return queue.word.compare_exchange_strong(word, word | WaitQueue::locked, std::memory_order_acquire,
                                              std::memory_order_relaxed);
  }

  // `word` is what the last attempt saw. Gives the one that it has locked.
  WEFT_NOINLINE static std::int64_t lock_contended(WaitQueue& queue, std::int64_t word) {
    Backoff backoff;
    do {
      for (; (word & WaitQueue::locked) != 0; word = queue.word.load(std::memory_order_relaxed))
        backoff.pause();
    } while (!try_lock(queue, word));
    return word;
  }

  WaitQueue& queue_;
  Chain<Waiter> released_;
};

}  // namespace weft::detail
