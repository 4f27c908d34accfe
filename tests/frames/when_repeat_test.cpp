#include <atomic>
#include <memory>
#include <stdexcept>

#include "support/handles.hpp"

// NOLINTBEGIN(*-avoid-capturing-lambda-coroutines): a job keeps such a lambda until its task has ended.
namespace weft::test::when_repeat_test {

WEFT_SUITE(WhenAndRepeat);

TEST_P(WhenAndRepeat, APredicateIsAskedAsTheNodeStartsWithItsData) {
  Tracked<int> frame("frame");
  Trace trace;
  TaskGraph graph;
  graph.add([&] { ++frame.write(); }).writes(frame);
  const Node even = graph.add(trace.step('e')).reads(frame).when([&] { return frame.read() % 2 == 0; });
  graph.add(trace.step('.')).after(even);
  for (int run = 1; run <= 4; ++run) {
    EXPECT_EQ(graph.run(), Outcome::done);
    EXPECT_EQ(even.outcome(), Outcome::done);
    EXPECT_EQ(even.ran(), run % 2 == 0);
  }
  EXPECT_EQ(trace.text(), ".e..e.");
}

TEST_P(WhenAndRepeat, AllPredicatesMustHoldBeforeTheCountIsAsked) {
  bool second = false;
  int asked = 0, calls = 0;
  TaskGraph graph;
  graph.add([&] { ++calls; })
      .repeat([&] { return ++asked + 1; })
      .when([] { return true; })
      .when([&, only_moves = std::make_unique<int>()] { return second; });
  graph.run();
  EXPECT_EQ(asked + calls, 0);
  second = true;
  graph.run();
  EXPECT_EQ(asked, 1);
  EXPECT_EQ(calls, 2);
}

TEST_P(WhenAndRepeat, AnyKindOfNodeIsRepeatedZeroOrMoreTimes) {
  int steps = 0;
  std::atomic<int> items = 0, tasks = 0, inner = 0;
  TaskGraph physics, graph;
  physics.add([&] { ++inner; }).repeat(2);
  const auto count = [&] { return steps; };
  const Node loop = graph.add_parallel_for(10, [&](std::size_t) { ++items; }).repeat(count);
  graph.add([&]() -> Task<> { co_return static_cast<void>(++tasks); }).repeat(count);
  graph.add("physics", physics).repeat(count);
  for (const int each : {0, 3, -1, 1}) {
    steps = each;
    EXPECT_EQ(graph.run(), Outcome::done);
    EXPECT_EQ(loop.ran(), each > 0);
  }
  EXPECT_EQ(items, 40);
  EXPECT_EQ(tasks, 4);
  EXPECT_EQ(inner, 8);
}

TEST_P(WhenAndRepeat, AFailureOrACancellationEndsTheRow) {
  int calls = 0;
  TaskGraph failing_graph, cancelled_graph;
  failing_graph.add([&] { ++calls == 2 ? this_job::fail("second") : nothing(); }).repeat(5);
  EXPECT_EQ(failing_graph.run(), Outcome::failed);
  EXPECT_EQ(calls, 2);

  const Node node = cancelled_graph.add([&] { ++calls, cancelled_graph.cancel(); }).repeat(5);
  cancelled_graph.add([&] { calls += 10; }).after(node).always().repeat(2);
  EXPECT_EQ(cancelled_graph.run(), Outcome::cancelled);
  EXPECT_EQ(calls, 23);
}

TEST_P(WhenAndRepeat, APredicateThatFailsFailsItsNode) {
  TaskGraph graph;
  graph.add(must_not_run).when([] { return this_job::fail("no answer"), true; });
  EXPECT_EQ(graph.run(), Outcome::failed);
  EXPECT_EQ(graph.error(), "no answer");
#if WEFT_EXCEPTIONS
  graph.clear();
  graph.add(must_not_run).repeat([]() -> int { throw std::range_error("no count"); });
  EXPECT_EQ(thrown_by([&] { graph.run(); }), "no count");
#endif
}

TEST_P(WhenAndRepeat, TheirCallablesGoWithTheNodes) {
  const auto capture = std::make_shared<int>(1);
  TaskGraph graph;
  graph.overlap(2);
  graph.add(nothing).when([capture] { return true; }).repeat([capture] { return *capture; });
  graph.run();
  graph.clear();
  EXPECT_EQ(capture.use_count(), 1);
}

}  // namespace weft::test::when_repeat_test
// NOLINTEND(*-avoid-capturing-lambda-coroutines)
