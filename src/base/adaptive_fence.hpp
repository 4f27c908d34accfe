// A fence that its owner may skip while nobody else is looking.
//
// A deque's owner must fence between storing to its queue and loading what thieves and sleepers have stored.
// In fine-grained recursion those fences cost more than the jobs, and nearly all are wasted. So the owner may
// declare that it is skipping them. Whoever needs them first calls settle(), which asks the owner to stop,
// and if no answer comes has the OS run a fence on its behalf.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/stopwatch.hpp"
#include "platform/fence.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {

class AdaptiveFence {
 public:
  /// For the owner. Against another thread's full fence and settle(), it acts as a full fence.
  WEFT_ALWAYS_INLINE void pass() {
    if (try_skip()) return;
    // Relaxed: a request that this misses is answered by the next pass(), or covered by the asker's heavy
    // fence.
    const std::uint64_t phase = phase_.load(std::memory_order_relaxed);
    platform::full_fence();
    if (mode_of(phase) == asked_to_stop) finish(phase);
  }

  /// For the owner. If true, this was as good as pass().
  WEFT_ALWAYS_INLINE bool try_skip() const {
    platform::free_light_fence();
    // Relaxed: a stale `skipping` is covered by the heavy fence in revoke().
    return (phase_.load(std::memory_order_relaxed) & skipping) != 0;
  }

  /// For the owner.
  bool is_fencing() const { return mode_of(phase_.load(std::memory_order_relaxed)) == fencing; }

  /// For the owner, while it is_fencing().
  void start_skipping() {
    if (!platform::are_fences_asymmetric()) return;
    // The fence pairs with the one before settle(): who missed this store has had their own stores seen.
    phase_.fetch_add(1, std::memory_order_relaxed);
    platform::full_fence();
  }

  /// For the owner, when it runs out of work, to spare the others a heavy fence.
  void stop_skipping() {
    if (!is_fencing()) finish(phase_.load(std::memory_order_relaxed));
  }

  /// For any other thread, after a full fence and before it loads what the owner stores.
  void settle() {
    // Acquire: pairs with finish(), and carries the stores that the owner did not fence.
    const std::uint64_t phase = phase_.load(std::memory_order_acquire);
    if (mode_of(phase) != fencing) [[unlikely]] {
      revoke(phase);
    }
  }

 private:
  // The phase only grows, so a slow thread cannot end a later round by mistake.
  enum Mode : std::uint64_t { fencing, skipping, asked_to_stop };
  static constexpr std::uint64_t round_length = 4;
  static constexpr Nanoseconds time_to_answer = 1'500;

  static std::uint64_t mode_of(std::uint64_t phase) { return phase % round_length; }
  static std::uint64_t next_round(std::uint64_t phase) { return phase - mode_of(phase) + round_length; }

  WEFT_NOINLINE void revoke(std::uint64_t phase) {
    const std::uint64_t end = next_round(phase);
    // Relaxed: it is only a request.
    if (mode_of(phase) == skipping)
      phase_.compare_exchange_strong(phase, phase + 1, std::memory_order_relaxed);
    // Acquire: as in settle().
    if (spin_until(time_to_answer, [&] { return phase_.load(std::memory_order_acquire) >= end; })) return;
    platform::heavy_fence();
    finish(end - 1);
  }

  // Ends the round that `phase` is in, unless that has happened.
  WEFT_NOINLINE void finish(std::uint64_t phase) {
    const std::uint64_t end = next_round(phase);
    std::uint64_t seen = phase_.load(std::memory_order_relaxed);
    // Release: pairs with settle().
    while (seen < end &&
           !phase_.compare_exchange_weak(seen, end, std::memory_order_release, std::memory_order_relaxed)) {
    }
  }

  Atomic<std::uint64_t> phase_{0};
};

}  // namespace weft::detail
