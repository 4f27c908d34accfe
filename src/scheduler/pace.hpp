// The heuristics by which a thread times its spinning and stealing. None of them affects what is correct.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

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
    const bool was_tiny = owner_is_at_it && since_steal_.elapsed() < tiny_steal;
    const bool eases_off =
        owner_is_at_it && delay_ >= longest;  // One slow job among tiny ones proves little.
    delay_ = was_tiny ? std::clamp(delay_ * 2, shortest, longest) : eases_off ? longest / 2 : 0;
    return delay_;
  }

  void note_steal(const JobLane& lane) {
    lane_ = &lane;
    newest_ = lane.deque.newest_position();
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
  static constexpr Nanoseconds tiny_steal =
      1'200;  // Mostly the cache misses of taking work from another core.
  static constexpr Nanoseconds shortest = 500;
  static constexpr Nanoseconds longest = 8'000;

  const JobLane* lane_ = nullptr;
  std::int64_t newest_ = 0;
  Stopwatch since_steal_;
  Nanoseconds delay_ = 0;
  Nanoseconds patience_ = 2 * shortest;
};

/// The same for a lane that has had a backlog. A batch shows what its jobs cost far better than one job does,
/// so a thief that has found them tiny can afford to leave the deque alone for much longer, and wait for the
/// next batch.
class BacklogPace {
 public:
  /// How often a thief that keeps away looks whether the owner is still at it, and for other work.
  static constexpr Nanoseconds patrol = 8'000;

  bool keeps_away_from(const JobLane& lane) {
    if (&lane != lane_) return false;
    if (tiny_batch_ != 0) {
      const bool was_tiny = since_batch_.lap() < std::exchange(tiny_batch_, 0);
      truce_ = was_tiny ? std::clamp(truce_ * 2, patrol, longest) : 0;
    }
    return since_batch_.elapsed() < truce_;
  }

  void note_batch(const JobLane& lane, std::int64_t jobs, Nanoseconds time_to_fetch) {
    lane_ = &lane;
    tiny_batch_ = time_to_fetch + tiny_job * static_cast<float>(jobs);
    since_batch_ = {};
  }

 private:
  static constexpr Nanoseconds tiny_job = 200;
  static constexpr Nanoseconds longest = 256'000;

  const JobLane* lane_ = nullptr;
  Nanoseconds tiny_batch_ = 0;  // 0 once the last batch has been judged.
  Nanoseconds truce_ = 0;
  Stopwatch since_batch_;
};

/// Lets a thread skip its fences once it queues or takes its own work so fast that they are much of the cost.
class FencePace {
 public:
  void note_take(AdaptiveFence& fence) {
    if (fence.is_fencing() && ++takes_ % window == 0) [[unlikely]] {
      note_window(fence, window);
    }
  }

  /// For a thread that has just done so many of either.
  WEFT_NOINLINE void note_window(AdaptiveFence& fence, unsigned steps) {
    if (since_window_.lap() < static_cast<float>(steps) * quick_step && fence.is_fencing())
      fence.start_skipping();
  }

 private:
  static constexpr unsigned window = 256;
  static constexpr Nanoseconds quick_step = 300;

  unsigned takes_ = 0;
  Stopwatch since_window_;
};

}  // namespace weft::detail
