// The heuristics by which a thread times its spinning and stealing. None of them affects what is correct.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/adaptive_fence.hpp"
#include "base/stopwatch.hpp"
#include "scheduler/lanes.hpp"

namespace weft::detail {

/// How long to look for work before sleeping: longer when that has been paying, or would have.
class SpinBudget {
 public:
  Nanoseconds limit() const { return limit_; }

  void note_success() { limit_ = std::min(limit_ * 2, longest); }

  void note_sleep(Nanoseconds slept) {
    limit_ = slept < 2 * longest ? longest : std::max(limit_ / 4, shortest);
  }

 private:
  static constexpr Nanoseconds shortest = 2'000;
  static constexpr Nanoseconds longest = 64'000;

  Nanoseconds limit_ = shortest;
};

/// Every steal costs the victim cache misses. When those outweigh the jobs, both threads are better off if
/// the thief keeps away, for as long as the victim is working that lane itself.
class StealPace {
 public:
  /// How long to hold off before stealing from `lane`.
  Nanoseconds delay_for(const JobLane& lane) {
    const bool owner_is_at_it = &lane == lane_ && lane.deque.newest_position() != newest_;
    const bool were_tiny =
        owner_is_at_it && since_steal_.elapsed() < one_steal + tiny_job * static_cast<float>(jobs_);
    const bool eases_off =
        owner_is_at_it && delay_ >= longest;  // One slow job among tiny ones proves little.
    delay_ = were_tiny ? std::clamp(delay_ * 2, shortest, longest) : eases_off ? longest / 2 : 0;
    return delay_;
  }

  void note_steal(const JobLane& lane, std::int64_t jobs) {
    lane_ = &lane;
    newest_ = lane.deque.newest_position();
    jobs_ = jobs;
    since_steal_ = {};
  }

  /// For stolen work that sizes itself, and so has been worth the steal however short it was.
  void note_worthwhile() { lane_ = nullptr; }

  /// How long to leave a lone ready fiber to the thread that woke it. That thread is usually about to park,
  /// and can then take it up with warm caches.
  Nanoseconds patience() const { return patience_; }
  void note_patience(bool owner_took_it) {
    patience_ = owner_took_it ? std::min(patience_ * 2, 2 * longest) : 2 * shortest;
  }

 private:
  // Both are mostly the cache misses of taking work from another core.
  static constexpr Nanoseconds one_steal = 800;
  static constexpr Nanoseconds tiny_job = 400;
  static constexpr Nanoseconds shortest = 500;
  static constexpr Nanoseconds longest = 8'000;

  const JobLane* lane_ = nullptr;
  std::int64_t newest_ = 0;
  std::int64_t jobs_ = 0;
  Stopwatch since_steal_;
  Nanoseconds delay_ = 0;
  Nanoseconds patience_ = 2 * shortest;
};

/// Lets a thread skip its fences once it takes its own work so fast that they are much of the cost.
class FencePace {
 public:
  void note_take(AdaptiveFence& fence) {
    if (++takes_ % window != 0) [[likely]] {
      return;
    }
    if (since_window_.lap() < window * quick_take && fence.is_fencing()) fence.start_skipping();
  }

 private:
  static constexpr unsigned window = 256;
  static constexpr Nanoseconds quick_take = 100;

  unsigned takes_ = 0;
  Stopwatch since_window_;
};

}  // namespace weft::detail
