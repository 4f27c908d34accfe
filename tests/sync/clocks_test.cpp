// Timed waits on clocks and durations of every sort.
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <mutex>
#include <ratio>

#include "support/fixture.hpp"

namespace weft::test::clocks_test {

using namespace std::chrono_literals;
using std::chrono::duration;

WEFT_SUITE(Clocks);

/// Runs at `Rate` times the speed of the steady clock.
template <class Duration, class Rate = std::ratio<1>>
struct ScaledClock {
  static std::chrono::time_point<ScaledClock, Duration> now() {
    static const Clock::time_point start = Clock::now() - 1s;
    return std::chrono::time_point<ScaledClock, Duration>(
        std::chrono::duration_cast<Duration>((Clock::now() - start) * Rate::num / Rate::den));
  }
};

/// Stands still, but for calling `on_reading`.
struct GameClock {
  using Frames = duration<std::uint32_t, std::ratio<1, 60>>;
  using Time = std::chrono::time_point<GameClock, Frames>;

  static Time now() { return Time(Frames(on_reading())); }

  static inline std::function<std::uint32_t()> on_reading;
};

/// Expects each kind of wait to last until the time that `make_deadline` gives.
template <class AnyClock, class MakeDeadline>
void expect_all_wait(const MakeDeadline& make_deadline) {
  Mutex held;
  SharedMutex shared;
  const std::lock_guard hold(held);
  const std::lock_guard hold_shared(shared);
  const auto expect_waits = [&](const auto& succeeds) {
    const auto deadline = make_deadline();
    EXPECT_FALSE(succeeds(deadline));
    EXPECT_TRUE(AnyClock::now() >= deadline);
  };
  in_job([&] {
    Mutex own;
    std::unique_lock lock(own);
    ConditionVariable changed;
    expect_waits([](auto time) { return this_job::sleep_until(time), false; });
    expect_waits([&](auto time) { return held.try_lock_until(time); });
    expect_waits([&](auto time) { return shared.try_lock_until(time); });
    expect_waits([&](auto time) { return shared.try_lock_shared_until(time); });
    expect_waits([](auto time) { return Semaphore().try_acquire_until(time); });
    expect_waits([&](auto time) { return changed.wait_until(lock, time) == std::cv_status::no_timeout; });
    expect_waits([&](auto time) { return changed.wait_until(lock, time, [] { return false; }); });
  });
}

template <class AnyClock, class Duration>
void expect_all_wait_for(Duration time) {
  expect_all_wait<AnyClock>([&] { return AnyClock::now() + time; });
}

TEST_P(Clocks, WaitsEndWhenTheirOwnClockSays) {
  using Ticks = duration<std::uint64_t, std::nano>;
  expect_all_wait_for<ScaledClock<Ticks>>(moment);
  expect_all_wait<ScaledClock<Ticks>>([] { return ScaledClock<Ticks>::now() - Ticks(1000); });
  expect_all_wait_for<ScaledClock<Ticks, std::ratio<1, 10>>>(500us);
  expect_all_wait_for<ScaledClock<duration<double>>>(moment);
  expect_all_wait_for<ScaledClock<duration<int, std::centi>>>(1ns);
  expect_all_wait_for<std::chrono::system_clock>(moment);
  expect_all_wait_for<ScaledClock<std::chrono::microseconds, std::ratio<1'000'000>>>(1h);
}

TEST_P(Clocks, WaitsFollowAClockThatJumpsBackStopsAndJumpsAhead) {
  expect_all_wait<GameClock>([] {
    GameClock::on_reading = [readings = 0]() mutable {
      return ++readings == 1 ? 59U : readings < 4 ? 0U : 216'000U;
    };
    return std::chrono::time_point<GameClock, std::chrono::hours>(1h);
  });
}

TEST(ClockArithmetic, TimeLeftIsExactAndNeverOverflows) {
  using Hours = std::chrono::time_point<Clock, std::chrono::hours>;
  using Seconds = std::chrono::time_point<Clock, duration<float>>;
  EXPECT_GT(detail::time_until(Hours::max()), std::chrono::years(1000));
  EXPECT_LT(detail::time_until(Hours::min()), 0s);
  EXPECT_LT(detail::time_until(Clock::time_point::min()), 0s);
  EXPECT_GT(detail::time_until(Seconds::max()), std::chrono::years(1000));
  GameClock::on_reading = [] { return 60U; };
  EXPECT_EQ(detail::time_until(std::chrono::time_point<GameClock, std::chrono::seconds>(1s)), 0s);
}

TEST(ClockArithmetic, AnyDurationGivesADeadline) {
  const auto expect_after = [](auto time, Clock::duration expected) {
    const Clock::time_point before = Clock::now();
    const detail::Deadline deadline = detail::deadline_after(time);
    EXPECT_GE(deadline, before + expected);
    EXPECT_LE(deadline, Clock::now() + expected + 1us);
  };
  constexpr std::chrono::years century(100);
  expect_after(duration<std::uint64_t, std::nano>::max(), century);
  expect_after(duration<std::int64_t, std::exa>(1), century);
  expect_after(duration<float>(std::numeric_limits<float>::infinity()), century);
  expect_after(duration<double>(std::numeric_limits<double>::quiet_NaN()), 0s);
  expect_after(std::chrono::hours::min(), 0s);
  expect_after(duration<std::uint8_t>(200), 200s);
  expect_after(duration<float>(86'399), 86'399s);
  expect_after(duration<std::int64_t, std::ratio<1, 1LL << 32>>(3600LL << 32), 1h);
}

TEST_P(Clocks, APastDeadlineStillTriesOnce) {
  GameClock::on_reading = [] { return 60U; };
  EXPECT_TRUE(Semaphore(1).try_acquire_until(GameClock::Time()));
}

TEST_P(Clocks, ANotificationThatComesWhileTheClockIsReadIsNotLost) {
  for (const auto notify : {&ConditionVariable::notify_one, &ConditionVariable::notify_all}) {
    Mutex mutex;
    std::unique_lock lock(mutex);
    ConditionVariable changed;
    GameClock::on_reading = [&, readings = 0U]() mutable {
      if (++readings == 2) (changed.*notify)();
      return readings;
    };
    EXPECT_EQ(changed.wait_until(lock, GameClock::Time(GameClock::Frames(4))), std::cv_status::no_timeout);
  }
}

TEST_P(Clocks, CancellingEndsASleepOnAStoppedClock) {
  GameClock::on_reading = [] { return 0U; };
  Event started;
  const JobHandle sleeper = schedule([&] {
    started.set();
    this_job::sleep_until(GameClock::Time::max());
    EXPECT_TRUE(this_job::cancelled());
  });
  started.wait();
  sleeper.cancel();
  EXPECT_EQ(sleeper.wait(), Outcome::cancelled);
}

TEST(ExploredClocks, AWaitOnAClockThatIgnoresVirtualTimeEnds) {
  GameClock::on_reading = [] { return 0U; };
  EXPECT_FALSE(explore({.runs = 3}, [] {
    this_job::sleep_until(Clock::now() + forever);
    return !Semaphore().try_acquire_until(GameClock::Time(GameClock::Frames(1'000'000)));
  }));
}

}  // namespace weft::test::clocks_test
