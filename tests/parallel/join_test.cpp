#include <atomic>
#include <cfenv>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::join_test {

WEFT_SUITE(Join);

int fib(int n) {
  if (n < 2) {
    return n;
  }
  int left = 0;
  int right = 0;
  join([&] { left = fib(n - 1); }, [&] { right = fib(n - 2); });
  return left + right;
}

TEST_P(Join, RunsEveryArmOnce) {
  on_thread_and_in_job([] {
    std::vector<int> runs(4);
    join([&] { ++runs[0]; }, [&] { ++runs[1]; }, [&] { ++runs[2]; },
         [&runs, one = std::make_unique<int>(1)] { runs[3] += *one; });
    EXPECT_EQ(runs, std::vector<int>(4, 1));
  });
}

TEST_P(Join, DeepRecursionStaysWithinTheInitialFibers) {
  constexpr bool full = !sanitized && !emulated;
  in_job([] { EXPECT_EQ(fib(full ? 35 : 23), full ? 9'227'465 : 28'657); });
  EXPECT_EQ(fib(20), 6765);
  EXPECT_EQ(live_stats().fibers, 256U);
}

TEST_P(Join, ArmsArePartOfTheirCallerAndMayWait) {
  const Action arm = [] {
    this_job::sleep_for(moment);
    EXPECT_STREQ(this_job::name(), "host");
  };
  in_job([&] { join(arm, arm, arm); });
}

TEST(JoinWithWorkers, AnIdleWorkerTakesAnArm) {
  const CheckedScheduler scheduler(1);
  std::atomic<int> running = 0;
  const Action arm = [&] {
    ++running;
    block_until([&] { return running == 2; });
  };
  join(arm, arm);
  EXPECT_EQ(running, 2);
}

/// Joins nested in their first arms, while the only worker is held. So all but the outermost few defer their
/// second.
struct DeferredArms {
  static constexpr int depth = 10;

  DeferredArms() {
    holder.start([this] {
      is_held = true;
      block_until([this] { return !is_held; });
    });
    block_until([this] { return is_held.load(); });
  }

  void descend(int level) {
    if (level == depth) return release_the_worker();
    join([&] { descend_from(level); }, [&] { run_arm(level); });
  }

  void descend_from(int level) {
    before_descending(level);
    descend(level + 1);
  }

  void run_arm(int level) {
    taken.push_back(level);
    EXPECT_TRUE(is_worker_thread());
    ++started;
    arm(level);
  }

  void release_the_worker() {
    is_held = false;
    block_until([&] { return started >= 3; });
    join([] {}, [] {});
    block_until([&] { return started == depth; });
    at_the_bottom();
  }

  CheckedScheduler scheduler{1};
  std::atomic<bool> is_held = false;
  RawJobs holder;
  std::function<void(int)> before_descending = [](int) {};
  std::function<void(int)> arm = [](int) {};
  Action at_the_bottom = [] {};
  std::atomic<int> started = 0;
  std::vector<int> taken;
};

TEST(JoinWithWorkers, DeferredArmsAreOfferedOutermostFirstOnceThievesHaveTheRest) {
  DeferredArms arms;
  arms.descend(0);
  EXPECT_EQ(arms.taken, (std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
}

TEST(JoinWithWorkers, ADeferredArmHasTheFloatModesOfItsOwnJoin) {
  DeferredArms arms;
  arms.before_descending = [](int level) { std::fesetround(level % 2 == 0 ? FE_UPWARD : FE_TONEAREST); };
  arms.arm = [](int level) { EXPECT_EQ(std::fegetround(), level % 2 == 0 ? FE_TONEAREST : FE_UPWARD); };
  arms.descend(0);
}

#if WEFT_EXCEPTIONS
TEST(JoinWithWorkers, ADeferredArmThatWasTakenPassesItsExceptionOnAheadOfALaterOne) {
  for (const bool leaf_throws : {false, true}) {
    DeferredArms arms;
    arms.arm = [](int level) {
      if (level == 6) throw std::runtime_error("bad arm");
    };
    arms.at_the_bottom = [&] {
      if (leaf_throws) throw std::runtime_error("bad leaf");
    };
    EXPECT_EQ(thrown_by([&] { arms.descend(0); }), "bad arm");
  }
}

TEST(JoinWithWorkers, AnExceptionWaitsForTheDeferredArmsThatWereTaken) {
  DeferredArms arms;
  std::atomic<int> ended = 0;
  arms.arm = [&](int) {
    this_job::sleep_for(moment);
    ++ended;
  };
  arms.at_the_bottom = [] { throw std::runtime_error("bad leaf"); };
  EXPECT_EQ(thrown_by([&] { arms.descend(0); }), "bad leaf");
  EXPECT_EQ(ended, DeferredArms::depth);
}

void throw_from_some_leaves(int code, int depth) {
  if (depth == 0 && code != 0) throw std::runtime_error("bad leaf");
  if (depth == 0) return;
  join([&] { throw_from_some_leaves(code / 2, depth - 1); },
       [&] { throw_from_some_leaves(code, depth - 1); });
}

TEST_P(Join, AnExceptionFromDeepDownLeavesNoArmBehind) {
  on_thread_and_in_job([] {
    EXPECT_EQ(thrown_by([] { throw_from_some_leaves(64, 12); }), "bad leaf");
    EXPECT_EQ(fib(20), 6765);
  });
}

TEST_P(Join, RethrowsOnceNoArmIsRunning) {
  on_thread_and_in_job([] {
    std::atomic<int> running = 0;
    const Action slow = [&] {
      ++running;
      this_job::sleep_for(moment);
      --running;
    };
    const Action bad = [] {
      this_job::yield();
      throw std::runtime_error("bad arm");
    };
    EXPECT_EQ(thrown_by([&] { join(bad, slow); }), "bad arm");
    EXPECT_EQ(running, 0);
    EXPECT_EQ(thrown_by([&] { join(slow, bad); }), "bad arm");
    EXPECT_EQ(thrown_by([&] { join(bad, bad, bad); }), "bad arm");
    EXPECT_EQ(running, 0);
  });
}
#endif

}  // namespace weft::test::join_test
