#include <cfenv>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test::migration_test {

/// Runs `body` as a job that moves to another OS thread when it calls its argument. While it is parked
/// `bystander` runs, both on the thread that it left and in a new job there.
void migrate(const std::function<void(const Action& move)>& body, const Action& bystander) {
  const CheckedScheduler scheduler(0);
  jobs::Counter gate(1);
  RawJobs migrant;
  migrant.start([&] {
    body([&] {
      const std::thread::id before = os_thread();
      gate.wait();
      EXPECT_NE(os_thread(), before);
    });
  });
  until_parked(1);
  on_thread_and_in_job(bystander);
  std::thread([&] {
    gate.decrement();
    migrant.wait();
    bystander();
  }).join();
}

TEST(Migration, TheSlotIsTheNewThreads) {
  migrate(
      [](const Action& move) {
        const unsigned before = thread_slot();
        const jobs::Fiber fiber = jobs::current_fiber();
        move();
        EXPECT_NE(thread_slot(), before);
        EXPECT_TRUE(jobs::current_fiber() == fiber);
      },
      [] {});
}

/// Asks the arithmetic as well, since x86 keeps the mode in two registers and fegetround() reads one.
void expect_rounding(int mode) {
  const volatile float one = 1.0F;
  const volatile float tiny = 1e-20F;
  EXPECT_EQ(std::fegetround(), mode);
  EXPECT_EQ(one + tiny > one, mode == FE_UPWARD);
}

TEST(Migration, TheRoundingModeFollowsTheJob) {
  migrate(
      [](const Action& move) {
        std::fesetround(FE_UPWARD);
        move();
        expect_rounding(FE_UPWARD);
        std::fesetround(FE_TONEAREST);
      },
      [] { expect_rounding(FE_TONEAREST); });
}

WEFT_SUITE(JobState);

TEST_P(JobState, NoOtherJobSeesTheRoundingMode) {
  RawJobs().start_many(20, [] {
    expect_rounding(FE_TONEAREST);
    std::fesetround(FE_UPWARD);
    RawJobs().start([] { expect_rounding(FE_TONEAREST); });
    expect_rounding(FE_UPWARD);
    this_job::sleep_for(moment);
    expect_rounding(FE_UPWARD);
    std::fesetround(FE_TONEAREST);
  });
}

#if WEFT_EXCEPTIONS
void expect_no_exception() {
  EXPECT_FALSE(std::current_exception());
  EXPECT_EQ(std::uncaught_exceptions(), 0);
}

/// Calls `action` in a catch block, and returns the text of what `throw;` gives afterwards.
std::string rethrown_after(const std::string& text, const Action& action) {
  return thrown_by([&] {
    try {
      throw std::runtime_error(text);
    } catch (const std::runtime_error&) {
      action();
      throw;
    }
  });
}

/// Calls `action` from a destructor while an exception is passing through.
void while_unwinding(const Action& action) {
  const auto call = [](const Action* pending) {
    (*pending)();
    EXPECT_EQ(std::uncaught_exceptions(), 1);
  };
  const auto unwind = [&] {
    const std::unique_ptr<const Action, decltype(call)> on_exit(&action, call);
    throw std::runtime_error("passing");
  };
  EXPECT_EQ(thrown_by(unwind), "passing");
  expect_no_exception();
}

TEST(Migration, ACaughtExceptionFollowsTheJob) {
  migrate([](const Action& move) { EXPECT_EQ(rethrown_after("mine", move), "mine"); }, expect_no_exception);
}

TEST(Migration, UnwindingFollowsTheJob) { migrate(while_unwinding, expect_no_exception); }

TEST_P(JobState, JobsParkedInCatchBlocksKeepTheirOwnExceptions) {
  jobs::Counter missing(20);
  RawJobs catchers;
  for (int i = 0; i < 20; ++i) {
    catchers.start([&, text = std::to_string(i)] {
      expect_no_exception();
      EXPECT_EQ(rethrown_after(text, [&] { meet(missing); }), text);
    });
  }
}

TEST_P(JobState, AChildDoesNotSeeItsWaitersException) {
  on_thread_and_in_job([] {
    const Action wait_for_child = [] { RawJobs().start(expect_no_exception); };
    EXPECT_EQ(rethrown_after("parent's", wait_for_child), "parent's");
    while_unwinding(wait_for_child);
  });
}
#endif

}  // namespace weft::test::migration_test
