// Turns any duration or time point into a time on the scheduler's clock, without overflow.
#pragma once

#include <chrono>
#include <type_traits>

#include "weft/detail/compiler.hpp"

namespace weft::detail {

using Deadline = std::chrono::steady_clock::time_point;

/// Marks an untimed wait. The conversions below never give it.
inline constexpr Deadline never = (Deadline::max)();  // In brackets, against the macro of <windows.h>.

/// The steady clock, or under `explore` the virtual one.
WEFT_API Deadline now();

template <class Rep, class Period>
Deadline deadline_after(std::chrono::duration<Rep, Period> time) {
  constexpr std::chrono::years longest{100};
  const std::chrono::duration<double> seconds = time;
  if (!(seconds.count() > 0)) return now();
  if (seconds > longest) return now() + longest;
  return now() + std::chrono::ceil<Deadline::duration>(time);
}

template <class Clock, class Duration>
Deadline deadline_at(std::chrono::time_point<Clock, Duration> time) {
  using Seconds = std::chrono::duration<double>;
  const auto present = Clock::now();
  const Seconds roughly = Seconds(time.time_since_epoch()) - Seconds(present.time_since_epoch());
  const bool is_near = std::chrono::abs(roughly) < std::chrono::years(1);
  return is_near ? deadline_after(time - present) : deadline_after(roughly);
}

}  // namespace weft::detail
