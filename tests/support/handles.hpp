// Ways to hold jobs back, and checks on how they ended.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string_view>
#include <thread>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft::test {

inline void nothing() {}

inline void must_not_run() { ADD_FAILURE() << "a job ran that should have been skipped"; }

inline Action failing(const char* why) {
  return [why] { this_job::fail(why); };
}

/// Ends only by being cancelled midway.
inline void await_cancellation() {
  this_job::sleep_for(forever);
  EXPECT_TRUE(this_job::cancelled());
}

/// A predecessor that ends when the test says so, and holds no fiber until then.
class Gate {
 public:
  [[nodiscard]] const JobHandle& handle() const { return handle_; }
  void open() { promise_.set_value(); }
  void fail(std::string_view why) { promise_.fail(why); }

 private:
  Promise<void> promise_;
  JobHandle handle_ = promise_.get_future().handle();
};

/// Stops one job in the middle of its body.
class Pause {
 public:
  void here() {
    arriving_.decrement();
    closed_.wait();
  }
  Action step() {
    return [this] { here(); };
  }
  void until_reached() { arriving_.wait(); }
  void release() { closed_.decrement(); }

 private:
  jobs::Counter arriving_{1};
  jobs::Counter closed_{1};
};

/// A capture that takes its time to die, so that a wait which returns too early finds `destroyed` false.
inline std::shared_ptr<void> slow_to_destroy(bool& destroyed) {
  return {&destroyed, [](bool* flag) {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
            *flag = true;
          }};
}

/// The calling job's priority, told by the band that its child lands in. No other thread may be taking jobs.
inline Priority own_priority() {
  const auto before = live_stats().queued;
  jobs::run(empty_job);
  const auto after = live_stats().queued;
  std::size_t band = 0;
  while (after.at(band) == before.at(band)) {
    ++band;
  }
  return static_cast<Priority>(band);
}

inline Action expecting_priority(Priority priority) {
  return [priority] { EXPECT_EQ(own_priority(), priority); };
}

WEFT_NOINLINE inline testing::AssertionResult verdict(bool good, const JobHandle& job) {
  if (good) {
    return testing::AssertionSuccess();
  }
  constexpr std::array names{"pending", "done", "failed", "cancelled"};
  return testing::AssertionFailure() << "it is " << names.at(static_cast<std::size_t>(job.outcome()))
                                     << (job.ran() ? " and ran" : " and did not run") << "; error: \""
                                     << job.error() << '"';
}

// These three wait for the job, which must not have thrown. Its error must mention the words.

inline testing::AssertionResult ends(const JobHandle& job, Outcome outcome, Words error = {}) {
  return verdict(job.wait() == outcome && job.outcome() == outcome && mentions(job.error(), error), job);
}

inline testing::AssertionResult runs(const JobHandle& job, Outcome outcome = Outcome::done,
                                     Words error = {}) {
  return verdict(ends(job, outcome, error) && job.ran(), job);
}

inline testing::AssertionResult is_skipped(const JobHandle& job, Outcome outcome, Words error = {}) {
  return verdict(ends(job, outcome, error) && !job.ran(), job);
}

/// Gives the job a chance to finish, which it must not take.
inline testing::AssertionResult stays_pending(const JobHandle& job) {
  return verdict(job.wait_for(moment) == Outcome::pending && !job.is_finished(), job);
}

}  // namespace weft::test
