#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test::scope_test {

WEFT_SUITE(Scopes);

void never() { ADD_FAILURE() << "a cancelled job ran"; }

void sleep_until_cancelled() {
  this_job::sleep_for(forever);
  EXPECT_TRUE(this_job::cancelled());
}

TEST_P(Scopes, WaitCoversJobsSpawnedByJobsAndOtherThreads) {
  on_thread_and_in_job([] {
    std::atomic<int> runs = 0;
    Scope scope({.name = "frame"});
    EXPECT_EQ(scope.wait(), Outcome::done);
    const Action parent = [&] { scope.spawn([&] { ++runs; }); };
    for (int i = 0; i < 100; ++i) {
      scope.spawn(parent);
    }
    std::thread([&] { scope.spawn(parent); }).join();
    EXPECT_EQ(scope.wait(), Outcome::done);
    EXPECT_EQ(runs, 101);
    EXPECT_EQ(scope.error(), "");
  });
}

TEST_P(Scopes, RunEveryJobOfABacklogThatOutgrowsTheBundles) {
  std::vector<char> runs(140'000);
  Scope scope;
  {
    const BusyWorkers busy;
    for (char& count : runs) scope.spawn([&count] { ++count; });
    EXPECT_EQ(queued(Priority::normal), runs.size());
  }
  scope.wait();
  EXPECT_EQ(runs, std::vector<char>(runs.size(), 1));
}

TEST_P(Scopes, TheDestructorWaits) {
  bool finished = false;
  Scope().spawn("sleeper", [&] {
    this_job::sleep_for(moment);
    EXPECT_STREQ(this_job::name(), "sleeper");
    finished = !this_job::cancelled();
  });
  EXPECT_TRUE(finished);
}

TEST_P(Scopes, JobsMayWaitForEachOther) {
  on_thread_and_in_job([] {
    jobs::Counter missing(20);
    Scope scope;
    for (int i = 0; i < 20; ++i) {
      scope.spawn([&] { meet(missing); });
    }
    EXPECT_EQ(scope.wait(), Outcome::done);
  });
}

TEST_P(Scopes, CallablesOfAnySizeAreDestroyedBeforeTheWaitReturns) {
  struct alignas(128) Large {
    std::array<char, 100'000> bytes{};
  };
  const auto token = std::make_shared<int>();
  const auto large = std::make_unique<Large>();
  large->bytes.back() = 'z';
  Scope scope;
  for (int round = 0; round < 100; ++round) {
    scope.spawn([token, one = std::make_unique<int>(1)] { EXPECT_EQ(*one, 1); });
    scope.spawn([token, copy = *large] {
      EXPECT_EQ(copy.bytes.back(), 'z');
      EXPECT_EQ(std::bit_cast<std::uintptr_t>(&copy) % alignof(Large), 0U);
    });
    if (round % 2 == 0) {
      scope.cancel();
    }
    scope.wait();
    ASSERT_EQ(token.use_count(), 1);
  }
}

TEST_P(Scopes, MayBeDestroyedStraightAfterTheWait) {
  std::size_t runs = 0;
  for (std::size_t round = 0; round < 5000; ++round) {
    std::make_unique<Scope>()->spawn([&] { ++runs; });
  }
  EXPECT_EQ(runs, 5000U);
}

TEST_P(Scopes, JobsTakeTheScopesPriority) {
  const BusyWorkers busy;
  Scope scope({.priority = Priority::low});
  scope.spawn([] {
    Scope inner;
    inner.spawn([] {});
    EXPECT_EQ(queued(Priority::low), 1U);
  });
  EXPECT_EQ(queued(Priority::low), 1U);
}

TEST_P(Scopes, CancelSkipsWhatHasNotStartedAndTheScopeIsThenFresh) {
  const BusyWorkers busy;
  Scope scope;
  scope.spawn(never);
  scope.cancel();
  scope.spawn(never);
  EXPECT_EQ(scope.wait(), Outcome::cancelled);

  bool ran = false;
  scope.spawn([&] { ran = !this_job::cancelled(); });
  EXPECT_EQ(scope.wait(), Outcome::done);
  EXPECT_TRUE(ran);
}

TEST_P(Scopes, CancelCutsSleepsShortButNoOtherWait) {
  jobs::Counter gate(1);
  jobs::Counter sleeping(1);
  Scope scope;
  scope.spawn([&] {
    sleep_until_cancelled();
    sleep_until_cancelled();
    sleeping.decrement();
  });
  scope.spawn([&] {
    gate.wait();
    EXPECT_EQ(gate.value(), 0);
  });
  until_parked(2);
  scope.cancel();
  sleeping.wait();
  until_parked(1);
  gate.decrement();
  EXPECT_EQ(scope.wait(), Outcome::cancelled);
}

TEST_P(Scopes, TheFirstFailureCancelsTheRest) {
  Scope scope;
  scope.spawn([] {
    sleep_until_cancelled();
    this_job::fail("second");
  });
  until_parked(1);
  scope.spawn([] { this_job::fail("first"); });
  EXPECT_EQ(scope.wait(), Outcome::failed);
  EXPECT_TRUE(mentions(scope.error(), {"first"}));
  diagnostics().expect_one(Kind::lost_failure, {"second"});

  scope.spawn([] {});
  EXPECT_EQ(scope.wait(), Outcome::done);
  EXPECT_EQ(scope.error(), "");
}

TEST_P(Scopes, AFailureThatOnlyTheDestructorSeesIsLost) {
  Scope().spawn("decode", [] { this_job::fail("bad header"); });
  diagnostics().expect_one(Kind::lost_failure, {"decode", "bad header"});
}

#if WEFT_EXCEPTIONS
TEST_P(Scopes, WaitRethrows) {
  Scope scope;
  scope.spawn([] { throw std::out_of_range("no such bone"); });
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { scope.wait(); }), "no such bone");
  EXPECT_TRUE(mentions(scope.error(), {"no such bone"}));
  EXPECT_EQ(scope.wait(), Outcome::done);
}

TEST_P(Scopes, CancelledEscapingAJobIsNoFailure) {
  Scope scope;
  scope.spawn([] { throw Cancelled(); });
  EXPECT_EQ(scope.wait(), Outcome::cancelled);
}

TEST_P(Scopes, AnExceptionPassingThroughCancelsFirst) {
  const Action leave_early = [] {
    Scope scope;
    scope.spawn(sleep_until_cancelled);
    until_parked(1);
    throw std::runtime_error("leaving");
  };
  EXPECT_EQ(thrown_by(leave_early), "leaving");
}
#endif

TEST(ScopesDeathTest, AJobWaitingForItsOwnScope) {
  expect_misuse(Kind::wait_misuse, {"ouroboros"}, [] {
    Scope scope;
    scope.spawn("ouroboros", [&] { scope.wait(); });
    wait_all();
  });
}

}  // namespace weft::test::scope_test
