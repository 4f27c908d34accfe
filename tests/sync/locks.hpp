// What the tests of every lock share.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test {

/// Jobs that park in the order they were added.
class Line {
 public:
  void add(Action body, std::optional<Priority> priority = {}) {
    const std::size_t parked = live_stats().parked_fibers;
    jobs_.start(std::move(body), priority);
    until_parked(parked + 1);
  }
  void wait() { jobs_.wait(); }

 private:
  RawJobs jobs_;
};

/// Whether `attempt` succeeds for someone who holds nothing.
inline bool for_a_stranger(const Condition& attempt) {
  bool succeeded = false;
  std::thread([&] { succeeded = attempt(); }).join();
  return succeeded;
}

/// Expects `attempt`, given a moment, to give up, and no earlier than that.
inline void expect_time_out(const Condition& attempt) {
  const Clock::time_point start = Clock::now();
  EXPECT_FALSE(attempt());
  EXPECT_TRUE(Clock::now() >= start + moment);
}

/// A time-out so short that it races with whatever ends the wait.
inline std::chrono::microseconds racing_time_out(std::size_t round) {
  return std::chrono::microseconds(static_cast<int>(round % 60));
}

/// Expects that no wake-up is left over from an earlier wait, to cut the caller's next one short.
inline void expect_no_stale_wake_up() {
  const Clock::time_point deadline = Clock::now() + std::chrono::microseconds(50);
  this_job::sleep_until(deadline);
  EXPECT_TRUE(Clock::now() >= deadline);
}

/// Runs each test with jobs and plain threads under 0, 1 and 7 workers, and with threads and no scheduler.
class ContendersFixture : public testing::TestWithParam<int> {
 public:
  static constexpr int no_scheduler = -1;

 protected:
  static constexpr std::size_t rounds = sanitized || emulated ? 100 : 500;

  void SetUp() override {
    if (GetParam() == no_scheduler) {
      diagnostics_.emplace();
    } else {
      Config config = with_workers(static_cast<unsigned>(GetParam()));
      config.spin = std::chrono::microseconds(0);  // So that signals keep landing as a thread falls asleep.
      scheduler_.emplace(config);
    }
  }

  /// Calls `body(0)` to `body(count - 1)` at once: the even ones as jobs if there can be any.
  void contend(std::size_t count, const std::function<void(std::size_t who)>& body) {
    std::vector<std::thread> threads;
    std::optional<RawJobs> started;
    if (scheduler_) {
      started.emplace();
    }
    for (std::size_t who = 0; who < count; ++who) {
      const Action action = [&body, who] { body(who); };
      if (started && who % 2 == 0) {
        started->start(action);
      } else {
        threads.emplace_back(action);
      }
    }
    started.reset();
    for (std::thread& thread : threads) {
      thread.join();
    }
  }

 private:
  std::optional<DiagnosticLog> diagnostics_;
  std::optional<CheckedScheduler> scheduler_;
};

}  // namespace weft::test
