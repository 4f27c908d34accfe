// The work that jobs do.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "harness/measure.hpp"

// Work bodies stay out of line and aligned, so that every program runs the same machine code.
#define BENCH_BODY [[gnu::noinline, gnu::aligned(64)]] inline

namespace bench {

inline constexpr unsigned max_threads = 4096;

/// A dependent multiply chain: costs the same per step whatever the compiler does around it.
BENCH_BODY std::uint64_t churn(std::uint64_t x, int steps) {
  for (int i = 0; i < steps; ++i) x = (x ^ (x >> 29)) * 0x9E3779B97F4A7C15U + 1;
  return x;
}
inline constexpr int steps_per_100ns = 56;  // On AMD Zen 4.

/// Pseudo-random, and the same in every program.
inline std::uint64_t scramble(std::uint64_t x) { return churn(x, 3) >> 32; }

inline void spin_for(Clock::duration time) {
  const auto end = Clock::now() + time;
  while (Clock::now() < end) continue;
}

/// The near-empty job. Counts into a per-thread cache line, so the check adds no contention.
class Tally {
 public:
  /// A runtime that uses more threads than were admitted fails the check.
  static void admit(unsigned threads) {
    threads_admitted_ = std::min(threads_admitted_ + threads, max_threads);
  }

  BENCH_BODY static void add() {
    static thread_local Slot* mine = nullptr;
    if (mine == nullptr) {
      const unsigned index = threads_seen_++;
      check(index < threads_admitted_, "jobs ran on too many threads");
      mine = &slots_[index];
    }
    ++mine->count;
  }
  static void reset() { std::fill_n(slots_.begin(), threads_seen_.load(), Slot{}); }
  static std::size_t total() {
    std::size_t sum = 0;
    for (unsigned i = 0; i < threads_seen_; ++i) sum += slots_[i].count;
    return sum;
  }

 private:
  struct alignas(128) Slot {
    std::size_t count;
  };
  static inline std::array<Slot, max_threads> slots_;
  static inline std::atomic<unsigned> threads_seen_;
  static inline unsigned threads_admitted_;
};

/// Cheap loop items. The sums are exact in float, so a lost or repeated item shows.
template <std::size_t Size>
class Floats {
 public:
  void reset() {
    for (std::size_t i = 0; i < Size; ++i) in_[i] = static_cast<float>(i % 8);
    out_.fill(0);
  }
  BENCH_BODY void update(std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      out_[i] += polynomial(in_[i]);
      std::atomic_signal_fence(std::memory_order_seq_cst);  // Keeps every compiler's loop scalar.
    }
  }
  bool updated(int times) const {
    for (std::size_t i = 0; i < Size; ++i) {
      if (out_[i] != static_cast<float>(times) * polynomial(in_[i])) return false;
    }
    return true;
  }

 private:
  static float polynomial(float x) { return ((x + 2) * x + 3) * x + 1; }

  alignas(128) std::array<float, Size> in_;
  alignas(128) std::array<float, Size> out_;
};

}  // namespace bench
