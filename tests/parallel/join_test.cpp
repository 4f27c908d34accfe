#include <atomic>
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

#if WEFT_EXCEPTIONS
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
