// Turns any duration or time point into times on the scheduler's clock, without overflow.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "weft/detail/compiler.hpp"

namespace weft::detail {

using Deadline = std::chrono::steady_clock::time_point;

/// Marks an untimed wait. The conversions below never give it.
inline constexpr Deadline never = (Deadline::max)();  // In brackets, against the macro of <windows.h>.

/// The steady clock, or under `explore` the virtual one.
WEFT_API Deadline now();

/// Holds any duration: none overflows it, and it has a sign.
using WideNanoseconds = std::chrono::duration<long double, std::nano>;

template <class Rep, class Period>
WideNanoseconds widen(std::chrono::duration<Rep, Period> time) {
  const long double ticks = std::chrono::duration<long double, Period>(time).count();
  return WideNanoseconds(
      ticks * (static_cast<long double>(Period::num) * 1e9L / static_cast<long double>(Period::den)));
}

/// Rounds up. A time that is negative or not a number has passed already.
template <class Rep, class Period>
Deadline deadline_after(std::chrono::duration<Rep, Period> time) {
  constexpr std::chrono::years longest{100};
  const WideNanoseconds wide = widen(time);
  if (!(wide.count() > 0)) return now();
  if (wide > longest) return now() + longest;
  return now() + std::chrono::ceil<Deadline::duration>(wide);
}

template <class Clock, class Duration>
WideNanoseconds time_until(std::chrono::time_point<Clock, Duration> time) {
  const auto end = time.time_since_epoch();
  const auto present = Clock::now().time_since_epoch();
  using Common = decltype(end - present);
  using Rough = std::chrono::duration<long double, typename Common::period>;
  const Rough left = Rough(end) - Rough(present);
  if constexpr (std::integral<typename Common::rep>) {
    // Where long double is only a double it has lost ticks. Arithmetic that wraps around is exact.
    using Wrapping = std::chrono::duration<std::uint64_t, typename Common::period>;
    if (std::chrono::abs(left).count() < 0x1p62L) {
      const auto ticks = static_cast<std::int64_t>((Wrapping(end) - Wrapping(present)).count());
      return widen(Rough(static_cast<long double>(ticks)));
    }
  }
  return widen(left);
}

/// Says when to read another clock again, which may run at any rate, stop or jump.
class WEFT_API ClockPoller {
 public:
  enum class Kind { steady, system, other };

  explicit ClockPoller(Kind kind) : kind_(kind) {}

  /// `left` is what that clock still has to go.
  Deadline next_poll(WideNanoseconds left);

  /// False under `explore`, whose virtual time no other clock follows.
  static bool can_poll();

 private:
  Kind kind_;
  Deadline last_poll_ = never;
  WideNanoseconds last_left_{};
  WideNanoseconds interval_{};
};

/// Calls `wait(Deadline)`, at least once, until it gives true or `Clock` has reached `time`. Says which.
template <class Clock, class Duration, std::predicate<Deadline> Wait>
bool wait_on_clock(std::chrono::time_point<Clock, Duration> time, const Wait& wait) {
  ClockPoller poller(std::same_as<Clock, Deadline::clock>             ? ClockPoller::Kind::steady
                     : std::same_as<Clock, std::chrono::system_clock> ? ClockPoller::Kind::system
                                                                      : ClockPoller::Kind::other);
  WideNanoseconds left = time_until(time);
  while (!wait(poller.next_poll(left))) {
    left = time_until(time);
    if (!(left.count() > 0) || !ClockPoller::can_poll()) return false;
  }
  return true;
}

}  // namespace weft::detail
