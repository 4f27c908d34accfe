#pragma once

#include <algorithm>
#include <chrono>

#include "weft/detail/deadline.hpp"

namespace weft::detail {

/// A run's time. It jumps when every thread is asleep, and otherwise creeps, so that a job may poll for what
/// a sleeping one will do.
class VirtualClock {
 public:
  Deadline now() const { return now_; }

  /// Any later, and the longest of waits could overflow.
  bool is_run_down() const { return now_ > Deadline(std::chrono::years(150)); }

  void jump_to(Deadline time) { now_ = std::max(now_, time); }

  /// For each step. The longer that `next_deadline` stays out of reach the faster time goes, so that even
  /// years pass within the bound on a run's steps.
  void tick(Deadline next_deadline) {
    if (next_deadline == never || next_deadline <= now_) {
      now_ += shortest_tick;
      steps_in_vain_ = 0;
      return;
    }
    now_ += std::min(tick_, next_deadline - now_);
    if (++steps_in_vain_ % steps_to_double == 0) tick_ *= 2;
  }

 private:
  static constexpr Deadline::duration shortest_tick = std::chrono::microseconds(1);
  static constexpr unsigned steps_to_double = 4096;

  Deadline now_{};
  Deadline::duration tick_ = shortest_tick;
  unsigned steps_in_vain_ = 0;
};

}  // namespace weft::detail
