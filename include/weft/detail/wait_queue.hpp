// The state that every waitable object embeds. The operations on it are in
// src/scheduler/wait_queue/queue_lock.hpp.
#pragma once

#include <atomic>
#include <cstdint>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// One wait: of a fiber, a thread, a coroutine or a dependent job. Exactly one party ends it.
struct Waiter {
  enum class Ending : std::uint8_t { none, signalled, timed_out };

  void (*wake)(Waiter&) = nullptr;  // Called once by the winner, with no lock held. May free the waiter.
  Waiter* next = nullptr;
  Waiter* previous = nullptr;  // Null unless it is queued.
  std::int64_t tag = 0;        // What it asks of the object, such as a counter's target.
  bool timed = false;          // A timer competes with the object to end it.
  Atomic<Ending> ending{Ending::none};

  /// Whether the caller is the one to end the wait. Relaxed: `wake` is what publishes the result.
  bool claim(Ending how) {
    if (!timed) {
      ending.store(how, std::memory_order_relaxed);
      return true;
    }
    Ending open = Ending::none;
    return ending.compare_exchange_strong(open, how, std::memory_order_relaxed);
  }
};

/// A value and those who wait on it. The value shares a word with the list's lock, so the store that unlocks
/// also publishes the value: whoever sees the new value may destroy the object at once.
struct WaitQueue {
  static constexpr std::int64_t locked = 1;
  static constexpr std::int64_t has_waiters = 2;
  static constexpr int flag_bits = 2;

  static constexpr std::int64_t word_of(std::int64_t value) { return value << flag_bits; }
  static constexpr std::int64_t value_of(std::int64_t bits) { return bits >> flag_bits; }

  constexpr explicit WaitQueue(std::int64_t value = 0) : word(word_of(value)) {}

  // Acquire: pairs with every update of the word, and carries what was written before it.
  std::int64_t value() const { return value_of(word.load(std::memory_order_acquire)); }

  Atomic<std::int64_t> word;
  Waiter* first = nullptr;  // Of a circular list.
};

}  // namespace weft::detail
