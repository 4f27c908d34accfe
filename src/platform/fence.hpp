// Fences for protocols where each side stores one flag and then loads the other's.
#pragma once

#include <atomic>

#include "platform/cpu.hpp"

namespace weft::detail::platform {

/// Whether heavy_fence() makes the OS run a fence on every other thread, so that they need none of their own.
/// Set once, and given a cache line to itself because every light_fence() reads it.
struct alignas(false_sharing_range) FenceMode {
  std::atomic<bool> asymmetric{false};
};
inline constinit FenceMode fence_mode;

/// A sequentially consistent fence. Unlike the standard's, g++ compiles it under ThreadSanitizer, which
/// sees no synchronisation in any of these fences.
inline void full_fence() { instructions::fence(); }

/// A full_fence() for straight after an atomic read-modify-write, which on x86 is one already.
inline void fence_after_update() { instructions::fence_after_update(); }

/// Makes light_fence() cheap where the OS allows. The pair is correct without it. May be called again; the
/// first call takes milliseconds on Linux if the process already has other threads.
void prepare_fences();

/// Relaxed: heavy_fence() does not read this flag, and a stale `false` only costs a real fence.
inline bool are_fences_asymmetric() { return fence_mode.asymmetric.load(std::memory_order_relaxed); }

/// A light_fence() that holds only if are_fences_asymmetric().
inline void free_light_fence() { std::atomic_signal_fence(std::memory_order_seq_cst); }

/// The frequent side. It orders against a heavy_fence() on another thread as two full fences would, and
/// promises nothing against any other fence.
inline void light_fence() {
  if (are_fences_asymmetric()) [[likely]] {
    free_light_fence();
  } else {
    full_fence();
  }
}

/// The rare side, and a full fence too. It interrupts every core that is running a thread of this process,
/// which costs both sides microseconds.
void heavy_fence();

}  // namespace weft::detail::platform
