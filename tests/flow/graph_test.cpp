#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::graph_test {

WEFT_SUITE(Graphs);

bool was(const Node& node, Outcome outcome, bool ran) {
  return node.outcome() == outcome && node.ran() == ran;
}

TEST_P(Graphs, ANodeWaitsForAnyNumberOfPredecessorsAndARunForAnyNumberOfSinks) {
  for (const std::size_t width : {31U, 32U, 33U, 500U}) {
    std::vector<int> runs(2 * width);
    int round = 0;
    TaskGraph graph;
    const Node middle = graph.add(
        [&] { EXPECT_EQ(std::ranges::count(runs, round), static_cast<std::ptrdiff_t>(width)) << width; });
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Node node = graph.add([&runs, i] { ++runs[i]; });
      i % 2 == 0 ? node.before(middle) : node.after(middle);
    }
    for (round = 1; round <= 3; ++round) {
      ASSERT_EQ(graph.run(), Outcome::done);
      ASSERT_EQ(runs, std::vector(2 * width, round));
    }
  }
}

TEST_P(Graphs, TheDiamondOrdersItselfFromItsDataRunAfterRun) {
  Tracked<int> a("a", 0);
  Tracked<int> b("b", 0);
  Tracked<int> c("c", 0);
  int total = 0;
  TaskGraph graph;
  graph.add("A", [&] { ++a.write(); }).writes(a);
  graph.add("B", [&] { b.write() = a.read(); }).reads(a).writes(b);
  graph.add("C", [&] { c.write() = a.read(); }).reads(a).writes(c);
  const Node d = graph.add("D", [&] { total += b.read() + c.read(); }).reads(b).reads(c);
  for (int round = 1; round <= 200; ++round) {
    ASSERT_EQ(graph.run(), Outcome::done);
    ASSERT_EQ(total, round * (round + 1));
  }
  EXPECT_TRUE(was(d, Outcome::done, true) && graph.error().empty());
}

TEST_P(Graphs, FanOutAndFanInWithRepeatedEdges) {
  std::vector<int> parts(500);
  TaskGraph graph(Edges::manual);
  std::vector<Node> middle;
  middle.reserve(parts.size());
  for (int& part : parts) {
    middle.push_back(graph.add([&part] { part *= 2; }));
  }
  std::ptrdiff_t doubled = 0;
  graph.add([&] { doubled += std::ranges::count(parts, 2); }).after(middle).after(middle[0], middle[0]);
  graph.add([&] { std::ranges::fill(parts, 1); }).before(middle).before(middle[1]);
  on_thread_and_in_job([&] { graph.run(); });
  EXPECT_EQ(doubled, 1000);
}

TEST_P(Graphs, ConflictsFollowTheSerialOrderWhereAnEdgePointsBackwards) {
  const Resource log("log");
  Trace trace;
  TaskGraph graph;
  const Node a = graph.add(trace.step('a')).writes(log);
  graph.add(trace.step('b')).writes(log);
  graph.add(trace.step('c')).writes(log).before(a);
  graph.add(trace.step('d')).writes(log);
  EXPECT_EQ(graph.run(), Outcome::done);
  EXPECT_EQ(trace.text(), "bcad");
}

TEST_P(Graphs, ReadersAndDisjointRangesRunTogether) {
  const Resource clips("clips");
  const Resource poses("poses");
  jobs::Counter missing;
  TaskGraph graph;
  for (std::size_t i = 0; i < 20; ++i) {
    graph.add([&] { meet(missing); }).reads(clips).writes(poses.range(i, i + 1));
  }
  on_thread_and_in_job([&] {
    missing.add(20);
    EXPECT_EQ(graph.run(), Outcome::done);
  });
}

TEST_P(Graphs, AParallelNodeAsksItsCountEachRunAndReleasesItsSuccessorsWithNoItems) {
  std::size_t wanted = 0;
  std::size_t visible = 0;
  std::atomic<std::size_t> drawn = 0;
  const auto draw = [&](Range range) {
    EXPECT_TRUE(range.end - range.begin >= 16 || range.end == visible);
    drawn += range.end - range.begin;
  };
  TaskGraph graph;
  const Node cull = graph.add([&] { visible = wanted; });
  const Node loop = graph.add_parallel_for("draw", [&] { return visible; }, draw).grain(16).after(cull);
  const Node empty = graph.add_parallel_for(-1, [](std::size_t) { must_not_run(); }).after(loop);
  const Node submit = graph.add([&] { EXPECT_EQ(drawn.exchange(0), wanted); }).after(empty);
  for (const std::size_t count : {1000U, 0U, 1U, 37U}) {
    wanted = count;
    EXPECT_TRUE(graph.run() == Outcome::done && submit.ran());
  }
}

TEST_P(Graphs, KeepTheirNamesAndCallablesUntilCleared) {
  bool destroyed = false;
  int last_count = 0;
  const std::string name = "a name too long for a small string";
  TaskGraph graph;
  EXPECT_EQ(graph.run(), Outcome::done);
  graph.add(std::string(name), [&, capture = slow_to_destroy(destroyed), counts = std::array<int, 5000>{},
                                step = std::make_unique<int>(1)]() mutable {
    EXPECT_EQ(this_job::name(), name);
    last_count = counts.back() += *step;
  });
  graph.run();
  graph.run();
  EXPECT_TRUE(last_count == 2 && !destroyed);
  graph.clear();
  EXPECT_TRUE(destroyed);
  EXPECT_TRUE(graph.run() == Outcome::done && last_count == 2);
}

TEST_P(Graphs, MayBeChangedBetweenRuns) {
  const Resource log("log");
  Trace trace;
  TaskGraph graph;
  Node a = graph.add(trace.step('a'));
  graph.run();
  Node b = graph.add(trace.step('b')).writes(log).before(a);
  graph.run();
  graph.add(trace.step('c')).writes(log).before(b);
  graph.run();
  graph.clear();
  a = graph.add(trace.step('x')).writes(log);
  graph.add(trace.step('y')).reads(log);
  graph.run();
  EXPECT_EQ(trace.text(), "abacbaxy");
}

int count_leaves(int depth) {
  if (depth == 0) {
    return 1;
  }
  std::atomic<int> leaves = 0;
  TaskGraph graph;
  for (int i = 0; i < 3; ++i) {
    graph.add([&] { leaves += count_leaves(depth - 1); });
  }
  graph.run();
  return leaves;
}

TEST_P(Graphs, NestAndMayBeDestroyedStraightAfterTheRun) {
  Config changed = config();
  changed.fibers = changed.max_fibers = 16;
  restart(changed);
  on_thread_and_in_job([] { EXPECT_EQ(count_leaves(7), 2187); });
}

TEST_P(Graphs, ANodeMayBelongToAThread) {
  ThreadQueue queue("main");
  const std::thread::id owner = os_thread();
  Trace trace;
  TaskGraph graph;
  const Node submit = graph.add([&] { trace.add(os_thread() == owner ? 'b' : '?'); }).thread(queue);
  graph.add(trace.step('a')).before(submit);
  graph.add(trace.step('c')).after(submit);
  on_thread_and_in_job([&] { graph.run(); });
  graph.launch().wait();
  EXPECT_EQ(trace.text(), "abcabcabc");
}

TEST_P(Graphs, AFailureSkipsOnlyWhatDependsOnItAndTheNextRunIsFresh) {
  const Resource clips("clips");
  const Resource poses("poses");
  Action animate = failing("no clip");
  TaskGraph graph;
  const Node failed = graph.add("animate", [&] { animate(); }).reads(clips).writes(poses);
  const Node reader = graph.add(nothing).reads(poses);
  const Node clean_up = graph.add(nothing).reads(poses).always();
  const Node writer = graph.add(nothing).writes(poses);
  const Node spared = graph.add(nothing).writes(clips.range(0, 1)).after(clean_up);
  const Node by_edge = graph.add(nothing).writes(clips.range(1, 2)).after(failed);
  EXPECT_EQ(graph.run(), Outcome::failed);
  EXPECT_TRUE(mentions(graph.error(), {"no clip"}) && was(failed, Outcome::failed, true));
  for (const Node& node : {reader, writer, by_edge}) {
    EXPECT_TRUE(was(node, Outcome::failed, false));
  }
  EXPECT_TRUE(was(clean_up, Outcome::done, true) && was(spared, Outcome::done, true));

  animate = nothing;
  EXPECT_EQ(graph.run(), Outcome::done);
  EXPECT_TRUE(runs(schedule({.reads = {clips, poses}}, nothing)));
  EXPECT_TRUE(was(writer, Outcome::done, true) && graph.error().empty());
}

#if WEFT_EXCEPTIONS
TEST_P(Graphs, RunAndLaunchRethrowOnceEveryNodeHasEnded) {
  TaskGraph graph;
  graph.add([] { throw std::out_of_range("no such bone"); }).before(graph.add(must_not_run));
  const Node slow = graph.add([] { this_job::sleep_for(moment); });
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { graph.run(); }), "no such bone");
  EXPECT_TRUE(was(slow, Outcome::done, true) && mentions(graph.error(), {"no such bone"}));
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { graph.launch().wait(); }), "no such bone");
}
#endif

TEST_P(Graphs, CancellingARunReachesRunningNodesAndSkipsTheRest) {
  jobs::Counter starting;
  Action body = [&] {
    starting.decrement();
    await_cancellation();
  };
  TaskGraph graph;
  const Node first = graph.add(nothing);
  const Node running = graph.add([&] { body(); }).after(first);
  const Node last = graph.add(nothing).after(running);
  for (const bool by_handle : {true, false}) {
    starting.add();
    const JobHandle run = graph.launch();
    starting.wait();
    by_handle ? run.cancel() : graph.cancel();
    EXPECT_TRUE(ends(run, Outcome::cancelled));
    EXPECT_TRUE(was(first, Outcome::done, true) && was(running, Outcome::cancelled, true) &&
                was(last, Outcome::cancelled, false));
  }
  body = [&] { graph.cancel(); };
  EXPECT_TRUE(graph.run() == Outcome::cancelled && was(last, Outcome::cancelled, false));
  body = nothing;
  EXPECT_TRUE(graph.run() == Outcome::done && last.ran());
}

TEST_P(Graphs, AChainOfTinyNodesStopsAtAFailureOrACancel) {
  constexpr std::size_t length = 2'000, middle = 700;  // Too long for its first run to be timed node by node.
  for (const Outcome ending : {Outcome::failed, Outcome::cancelled}) {
    TaskGraph graph;
    std::size_t ran = 0;
    std::vector<Node> chain;
    for (std::size_t i = 0; i < length; ++i) {
      chain.push_back(graph.add([&] {
        if (ran++ == middle) ending == Outcome::failed ? this_job::fail("broken") : graph.cancel();
      }));
      if (i != 0) chain[i].after(chain[i - 1]);
    }
    EXPECT_EQ(graph.run(), ending);
    EXPECT_EQ(ran, middle + 1);
    EXPECT_EQ(chain[middle - 1].outcome(), Outcome::done);
    EXPECT_EQ(chain[middle + 1].outcome(), ending);
    EXPECT_FALSE(chain.back().ran());
  }
}

TEST(GraphPriorities, ANodeTakesItsRunsUnlessToldOtherwise) {
  const CheckedScheduler scheduler(0);
  TaskGraph graph;
  const Node urgent = graph.add(expecting_priority(Priority::high)).priority(Priority::high);
  graph.add(expecting_priority(Priority::low)).after(urgent);
  in_job([&] { graph.run(); }, Priority::low);
  EXPECT_TRUE(ends(graph.launch({.priority = Priority::low}), Outcome::done));
}

// The chains have one shape and their heads cost nothing, so only the measured tails tell them apart. A
// descheduled thread can spoil a sample, which delays the right order but cannot fake it for every chain.
TEST(LongestPath, StartsFirstOnceMeasuredAndFollowsAChange) {
  const CheckedScheduler scheduler(0);
  char heavy = 0;
  std::string started;
  TaskGraph graph;
  for (const char chain : {'a', 'b', 'c', 'd'}) {
    const Node head = graph.add([&started, chain] { started += chain; });
    const Node tail = graph.add([&heavy, chain] {
      const Clock::time_point end = Clock::now() + std::chrono::microseconds(chain == heavy ? 500 : 20);
      while (Clock::now() < end) {
      }
    });
    graph.add(nothing).after(head).before(tail);
  }
  for (const char chain : {'c', 'a', 'd', 'b'}) {
    heavy = chain;
    int streak = 0;
    for (int run = 0; run < 5000 && streak < 5; ++run) {
      started.clear();
      graph.run();
      streak = started.front() == heavy ? streak + 1 : 0;
    }
    ASSERT_EQ(streak, 5) << "the heavy chain is " << heavy << ", and they started as " << started;
  }
}

TEST(GraphsDeathTest, ChangingOneWhileItRuns) {
  for (const int change : {0, 1, 2}) {
    expect_misuse(Kind::graph_in_use, {}, [change] {
      TaskGraph graph;
      Pause pause;
      Node node = graph.add(pause.step());
      graph.launch();
      pause.until_reached();
      switch (change) {
        case 0: graph.add(nothing); break;
        case 1: graph.clear(); break;
        default: node.always(); break;
      }
      pause.release();
      wait_all();
    });
  }
}

}  // namespace weft::test::graph_test
