// when_all of tasks.
#include <atomic>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "async/tasks.hpp"
#include "support/handles.hpp"

namespace weft::test::task_gathering_test {

using namespace tasks;

WEFT_SUITE(GatheringTasks);

Task<int> fib(int n) {
  if (n < 2) {
    co_return n;
  }
  const auto [a, b] = co_await when_all(fib(n - 1), fib(n - 2));
  co_return a + b;
}

TEST_P(GatheringTasks, RecursionStaysWithinTheInitialFibers) {
  EXPECT_EQ(launch(fib(18)).get(), 2584);
  EXPECT_EQ(live_stats().fibers, 256U);
}

Task<int> sum_of_mixed() {
  auto all = co_await when_all(number(1), call(&no_body), boxed_sum(2, 4));
  static_assert(std::is_same_v<decltype(all), std::tuple<int, std::monostate, std::unique_ptr<int>>>);
  co_return std::get<0>(all) + *std::get<2>(all);
}

Task<std::vector<int>> gather(std::vector<Task<int>> parts) { co_return co_await when_all(std::move(parts)); }

TEST_P(GatheringTasks, GivesATupleOrAVectorInOrder) {
  EXPECT_EQ(launch(sum_of_mixed()).get(), 7);
  for (const int count : {0, 1, 1000}) {
    std::vector<Task<int>> parts;
    std::vector<int> expected;
    for (int i = 0; i < count; ++i) {
      parts.push_back(number(i));
      expected.push_back(i);
    }
    EXPECT_EQ(launch(gather(std::move(parts))).get(), expected);
  }
}

Task<> both_then(Task<> first, Task<> second, const Action* body) {
  std::vector<Task<>> parts;
  parts.push_back(std::move(first));
  parts.push_back(std::move(second));
  co_await when_all(std::move(parts));
  (*body)();
}

TEST_P(GatheringTasks, TheyMayWaitForEachOtherAndUseTheLaunchsData) {
  const Tracked<int> mesh("mesh", 7);
  jobs::Counter missing(2);
  const Action body = [&] {
    meet(missing);
    EXPECT_EQ(mesh.read(), 7);
  };
  EXPECT_TRUE(runs(launch({.reads = mesh}, both_then(call(&body), call(&body), &no_body)).handle()));
}

TEST(GatheringTasksWithWorkers, TheyRunInParallel) {
  const CheckedScheduler scheduler(2);
  std::atomic<int> started = 0;
  const Action body = [&] {
    ++started;
    block_until([&] { return started == 2; });
  };
  EXPECT_EQ(launch(both_then(call(&body), call(&body), &no_body)).wait_for(forever), Outcome::done);
}

TEST_P(GatheringTasks, OneWithNoValueEndsTheAwaiterOnlyOnceTheOthersHaveEnded) {
  Pause pause;
  Promise<void> failed;
  const Action slow = pause.step();
  const Future<void> task =
      launch(both_then(after(failed.get_future(), &unreached), call(&slow), &unreached));
  pause.until_reached();
  failed.fail("no such file");
  EXPECT_TRUE(stays_pending(task.handle()));
  pause.release();
  wait_all();
  EXPECT_TRUE(task.outcome() == Outcome::failed && mentions(task.handle().error(), {"no such file"}));
}

TEST_P(GatheringTasks, ASecondFailureIsReportedAsLost) {
  {
    Promise<void> first;
    Promise<void> second;
    first.fail("no such file");
    second.fail("disk full");
    const Future<void> task = launch(
        both_then(after(first.get_future(), &unreached), after(second.get_future(), &unreached), &unreached));
    wait_all();
    EXPECT_TRUE(mentions(task.handle().error(), {"no such file"}));
  }
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"disk full"});
}

#if WEFT_EXCEPTIONS
TEST_P(GatheringTasks, AnExceptionIsRethrownInTheAwaiter) {
  const Action thrower = [] { throw std::out_of_range("no such bone"); };
  const Future<void> task = launch(both_then(call(&no_body), call(&thrower), &unreached));
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { task.get(); }), "no such bone");
}
#endif

}  // namespace weft::test::task_gathering_test
