// Waiting for another thread that is a few instructions from being done.
#pragma once

#include <algorithm>
#include <atomic>

#include "platform/cpu.hpp"
#include "platform/thread.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {

/// Spins at first, and then gives up the core in case the other thread needs it.
class Backoff {
 public:
  WEFT_NOINLINE void pause() {
    if (++pauses_ < spins_before_yielding) {
      platform::cpu_relax();
    } else {
      platform::yield_thread();
    }
  }

  /// After a compare-exchange has lost. If many threads retried at once, hardly any would get through.
  WEFT_NOINLINE void pause_after_collision() {
    constexpr unsigned most_doublings = 8;
    const unsigned most = 2U << std::min(collisions_++, most_doublings);
    for (auto left = platform::ticks() * 0x9E37'79B9U / 4096 % most; left > 0; --left) platform::cpu_relax();
  }

 private:
  static constexpr unsigned spins_before_yielding = 128;

  unsigned pauses_ = 0;
  unsigned collisions_ = 0;
};

/// For short sections that never wait. It belongs to no thread, and costs one atomic exchange.
class SpinLock {
 public:
  // Acquire and release pair with each other, and carry what the lock guards.
  void lock() {
    for (Backoff backoff; locked_.exchange(true, std::memory_order_acquire);) {
      while (locked_.load(std::memory_order_relaxed)) backoff.pause();
    }
  }
  bool try_lock() { return !is_locked() && !locked_.exchange(true, std::memory_order_acquire); }
  bool is_locked() const { return locked_.load(std::memory_order_acquire); }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  Atomic<bool> locked_{false};
};

}  // namespace weft::detail
