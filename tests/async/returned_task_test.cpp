// Functions that return a Task, and the frames of coroutines.
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "async/tasks.hpp"
#include "explore/exploring.hpp"
#include "support/handles.hpp"

// These test that weft keeps a callable and its argument alive until the task has ended.
// NOLINTBEGIN(cppcoreguidelines-avoid-*-coroutine*)
namespace weft::test::returned_task_test {

using namespace tasks;

WEFT_SUITE(ReturnedTasks);

TEST_P(ReturnedTasks, KeepTheJobItsCallableAndItsDeclarationsWithoutAFiber) {
  Tracked<int> mesh("mesh", 0);
  Promise<int> loaded;
  bool destroyed = false;
  auto stream = [&, future = loaded.get_future(), capture = slow_to_destroy(destroyed)]() -> Task<> {
    mesh.write() = co_await future;
    EXPECT_TRUE(!destroyed && std::string(this_job::name()) == "stream");
  };
  const JobHandle job = schedule({.name = "stream", .writes = mesh}, std::move(stream));
  const JobHandle reader = schedule({.reads = mesh}, [&] { EXPECT_EQ(mesh.read(), 7); });
  EXPECT_TRUE(stays_pending(job) && stays_pending(reader));
  EXPECT_EQ(live_stats().parked_fibers, 0U);
  loaded.set_value(7);
  EXPECT_TRUE(runs(job) && destroyed && runs(reader));
}

Task<std::size_t> length_later(const std::string& text) {
  co_await delay(moment);
  co_return text.size();
}

TEST_P(ReturnedTasks, AsyncAndThenGiveTheTasksValue) {
  const Future<int> seven = async([] { return number(7); });
  EXPECT_EQ(*seven.then([](int value) { return boxed_sum(value, 1); }).get(), 8);
  EXPECT_EQ(async(nothing).then([] { return number(2); }).get(), 2);
  EXPECT_EQ(async([] { return std::string(100, 'x'); }).then(length_later).get(), 100U);
  EXPECT_TRUE(runs(schedule([] { return number(1); })));
}

TEST_P(ReturnedTasks, PassOnFailureAndCancellation) {
  const Action fails = failing("bad header");
  EXPECT_TRUE(runs(schedule([&] { return call(&fails); }), Outcome::failed, {"bad header"}));

  const Future<int> failed = async([&] { return fails(), 0; });
  const auto unused = [](int value) { return must_not_run(), number(value); };
  EXPECT_TRUE(is_skipped(failed.then(unused).handle(), Outcome::failed, {"bad header"}));
  EXPECT_TRUE(ends(failed.then({.always = true}, unused).handle(), Outcome::failed, {"bad header"}));

  Promise<void> never;
  jobs::Counter starting(1);
  const JobHandle job = schedule([&] { return starting.decrement(), after(never.get_future(), &unreached); });
  starting.wait();
  job.cancel();
  EXPECT_TRUE(runs(job, Outcome::cancelled));
}

TEST_P(ReturnedTasks, OneThatFinishesWithoutNoticingACancellationIsDone) {
  Pause pause;
  const Action body = pause.step();
  const JobHandle job = schedule([&] { return call(&body); });
  pause.until_reached();
  job.cancel();
  pause.release();
  EXPECT_TRUE(runs(job));
}

TEST_P(ReturnedTasks, RunOnTheJobsQueue) {
  ThreadQueue queue("main");
  const jobs::Fiber own_stack = jobs::current_fiber();
  const auto is_on_queue = [&]() -> Task<bool> {
    co_await delay(moment);
    co_return jobs::current_fiber() == own_stack;
  };
  EXPECT_TRUE(async({.thread = &queue}, is_on_queue).get());
}

TEST_P(ReturnedTasks, OneFromAScopeHasItsJobsNameDataAndCancellation) {
  Tracked<int> mesh("mesh", 0);
  jobs::Counter starting(1);
  const auto body = [&]() -> Task<> {
    co_await delay(moment);
    EXPECT_STREQ(this_job::name(), "stream");
    mesh.write() = 7;
    starting.decrement();
    co_await delay(forever);
    must_not_run();
  };
  const JobHandle job = schedule({.writes = mesh}, [&] {
    Scope scope;
    scope.spawn("stream", body);
    starting.wait();
    scope.cancel();
    EXPECT_EQ(scope.wait(), Outcome::cancelled);
  });
  EXPECT_TRUE(runs(job) && mesh.read() == 7);
}

TEST_P(ReturnedTasks, ANodeEndsWhenItsTaskDoesAndMayBeBoundToAThread) {
  ThreadQueue queue("main");
  const jobs::Fiber own_stack = jobs::current_fiber();
  int value = 0, seen = 0;
  TaskGraph graph;
  const Node first = graph.add([&]() -> Task<> {
    co_await delay(moment);
    ++value;
  });
  const Node second = graph.add([&]() -> Task<> {
    co_await delay(moment);
    value *= jobs::current_fiber() == own_stack ? 10 : 0;
  });
  second.thread(queue).after(first);
  graph.add([&] { seen = value; }).after(second);
  for (const int expected : {10, 110}) {
    EXPECT_EQ(graph.run(), Outcome::done);
    EXPECT_EQ(seen, expected);
  }
}

TEST_P(ReturnedTasks, ANodeTakesOnItsTasksFailureAndACleanUpNodeOutlastsACancel) {
  bool is_clean = false;
  TaskGraph graph;
  const Node load = graph.add([&]() -> Task<> {
    co_await delay(moment);
    this_job::fail("no such file");
    graph.cancel();
  });
  const Node clean_up = graph.add([&]() -> Task<> {
    co_await delay(moment);
    is_clean = true;
  });
  clean_up.always().after(load);
  EXPECT_EQ(graph.run(), Outcome::failed);
  EXPECT_EQ(graph.error(), "no such file");
  EXPECT_TRUE(is_clean);
}

TEST(ReturnedTasksExplored, OneFromANodeEndsThoughTheRunIsCancelledAtAnyTime) {
  expect_always(
      [] {
        int value = 0;
        TaskGraph graph;
        graph.add([&]() -> Task<> { value = co_await number(7); });
        const JobHandle run = graph.launch();
        run.cancel();
        const Outcome outcome = run.wait();
        return outcome == Outcome::done ? value == 7 : outcome == Outcome::cancelled && value == 0;
      },
      300);
}

template <std::size_t Alignment>
struct alignas(Alignment) Aligned {
  char byte = 1;
};

template <std::size_t Alignment>
Task<> check_alignment() {
  Aligned<Alignment> local;
  const void* volatile address = &local;
#if defined(__clang__)  // g++ 12 leaves a variable's own alignas out of a frame's layout.
  alignas(Alignment) char variable = 0;
  const void* volatile its_address = &variable;
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(its_address) % Alignment, 0U);
#endif
  co_await delay(moment);
  EXPECT_TRUE(reinterpret_cast<std::uintptr_t>(address) % Alignment == 0 && local.byte == 1) << Alignment;
}

TEST(TaskFrames, KeepTheAlignmentOfTheirLocals) {
  const CheckedScheduler scheduler(1);
  for (int i = 0; i < 32; ++i) {
    for (const auto check : {check_alignment<32>, check_alignment<64>, check_alignment<128>,
                             check_alignment<256>, check_alignment<4096>}) {
      launch_detached(check());
    }
  }
}

}  // namespace weft::test::returned_task_test
// NOLINTEND(cppcoreguidelines-avoid-*-coroutine*)
