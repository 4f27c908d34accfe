#pragma once

#include <chrono>
#include <cstdint>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/object_wait.hpp"

namespace weft {

namespace detail {
struct GameClockState;
}

/// A clock that moves only when the game advances it, for scripts that must follow pause and slow motion. Any
/// thread may call any member function.
class WEFT_API GameClock {
 public:
  /// It starts at time 0 and frame 0. The name, if given, shows in reports.
  explicit GameClock(const char* name = nullptr);
  GameClock(const GameClock&) = delete;
  GameClock& operator=(const GameClock&) = delete;
  /// The coroutines that await it end `cancelled`.
  ~GameClock();

  /// Begins the next frame, so much later: by 0 in a pause, and by less than real time in slow motion. It
  /// queues the coroutines that are due, the earliest delay first and then those that await the frame. A step
  /// that is negative, is not a number, or takes the clock past 100 years, is `bad_argument`.
  template <class Rep, class Period>
  void advance(std::chrono::duration<Rep, Period> step) {
    advance_by(detail::widen(step));
  }

  /// The sum of the steps so far, each to the nearest nanosecond.
  [[nodiscard]] std::chrono::nanoseconds now() const;
  /// How often it has been advanced.
  [[nodiscard]] std::uint64_t frame() const;

  /// Awaitable in a `Task`: goes on once the clock has advanced this far since the call.
  template <class Rep, class Period>
  detail::PlainWait delay(std::chrono::duration<Rep, Period> time) {
    return delay_by(detail::widen(time));
  }

  /// Awaitable in a `Task`: goes on after the first `advance` since the call.
  detail::PlainWait next_frame();

 private:
  void advance_by(detail::WideNanoseconds step);
  detail::PlainWait delay_by(detail::WideNanoseconds time);

  detail::GameClockState* state_;
};

}  // namespace weft
