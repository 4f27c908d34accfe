#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

// NOLINTBEGIN(*-avoid-capturing-lambda-coroutines): a job keeps such a lambda until its task has ended.
namespace weft::test::overlap_test {

WEFT_SUITE(Overlap);

/// Simulate, copy out, and render: the first needs nothing of the last.
struct Pipeline {
  Pipeline(unsigned runs, const Action& on_simulate, const Action& on_render) {
    graph.overlap(runs);
    graph.add("simulate", [this, on_simulate] { on_simulate(), ++world.write(); }).writes(world);
    graph.add("extract", [this] { scene.write() = world.read(); }).reads(world).writes(scene);
    graph.add("render", [this, on_render] { on_render(), shown.push_back(scene.read()); }).reads(scene);
  }

  Tracked<int> world{"world"}, scene{"scene"};
  std::vector<int> shown;
  TaskGraph graph{"frame"};
};

TEST_P(Overlap, TheNextSimulationStartsWhileThisFrameRenders) {
  std::deque<Event> simulated(11);
  Pipeline pipeline(
      2, [&] { simulated[this_job::run_index()].set(); },
      [&] { simulated[this_job::run_index() + 1].wait(); });
  simulated.back().set();
  for (int frame = 0; frame < 10; ++frame) pipeline.graph.launch();
  wait_all();
  EXPECT_EQ(pipeline.shown, (std::vector{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
}

TEST_P(Overlap, NoMoreRunsAreUnderWayThanItSaysAndTheyFinishInOrder) {
  for (const unsigned runs : {1U, 2U, 5U}) {
    Event release;
    jobs::Counter to_begin(runs);
    TaskGraph graph;
    graph.overlap(runs);
    std::atomic<unsigned> begun = 0;
    graph.add([&] { ++begun <= runs ? to_begin.decrement() : nothing(); });
    graph.add([&] { release.wait(); });
    std::vector<JobHandle> handles;
    while (handles.size() < 12) handles.push_back(graph.launch());
    to_begin.wait();
    EXPECT_TRUE(stays_pending(handles.front()));
    EXPECT_EQ(begun, runs);
    release.set();
    EXPECT_EQ(handles.back().wait(), Outcome::done);
    for (const JobHandle& handle : handles) EXPECT_TRUE(handle.is_finished());
  }
}

TEST_P(Overlap, AnExplicitEdgeOrdersOnlyItsOwnRun) {
  Event second_began;
  TaskGraph graph;
  graph.overlap(2);
  const Node first = graph.add([&] { this_job::run_index() == 1 ? second_began.set() : nothing(); });
  graph.add([&] { second_began.wait(); }).after(first);
  graph.launch();
  EXPECT_EQ(graph.run(), Outcome::done);
}

TEST_P(Overlap, OtherJobsAndALaunchsOwnDataKeepTheSerialOrder) {
  Tracked<int> frames("frames");
  Pipeline pipeline(3, nothing, [] { this_job::sleep_for(moment / 10); });
  pipeline.graph.add([&] { frames.write() = frames.read() * 2; });
  pipeline.graph.add([&] { this_job::sleep_for(moment / 10); });
  for (int frame = 0; frame < 4; ++frame) {
    schedule({.writes = {pipeline.world, frames}}, [&] { pipeline.world.write() *= 10, ++frames.write(); });
    pipeline.graph.launch({.writes = frames});
    pipeline.graph.launch({.writes = frames});
  }
  wait_all();
  EXPECT_EQ(pipeline.shown, (std::vector{1, 2, 21, 22, 221, 222, 2221, 2222}));
  EXPECT_EQ(frames.read(), 340);
}

TEST_P(Overlap, ARunThatIsSkippedStillKeepsItsNeighboursApart) {
  Event release;
  Pipeline pipeline(3, nothing, [&] { release.wait(); });
  Gate gate;
  const JobHandle first = pipeline.graph.launch();
  const JobHandle second = pipeline.graph.launch({.after = gate.handle()});
  const JobHandle third = pipeline.graph.launch();
  second.cancel();
  gate.open();
  EXPECT_TRUE(stays_pending(second));
  release.set();
  EXPECT_TRUE(runs(third));
  EXPECT_TRUE(runs(first));
  EXPECT_TRUE(is_skipped(second, Outcome::cancelled));
  EXPECT_EQ(pipeline.shown, (std::vector{1, 2}));
}

TEST_P(Overlap, AFailureStaysInItsRun) {
  Pipeline pipeline(2, [] { this_job::run_index() == 1 ? this_job::fail("second") : nothing(); }, nothing);
  const JobHandle handles[] = {pipeline.graph.launch(), pipeline.graph.launch(), pipeline.graph.launch()};
  EXPECT_TRUE(runs(handles[2]));
  EXPECT_TRUE(runs(handles[1], Outcome::failed, {"second"}));
  EXPECT_TRUE(runs(handles[0]));
  EXPECT_EQ(pipeline.shown, (std::vector{1, 3}));
  EXPECT_TRUE(runs(schedule({.reads = {pipeline.world, pipeline.scene}}, nothing)));
}

TEST_P(Overlap, TheRunsIndexReachesAllThatIsPartOfANode) {
  std::atomic<std::uint64_t> sum = 0;
  const auto add = [&] { sum += this_job::run_index(); };
  ThreadQueue queue("main");
  TaskGraph inner, graph;
  inner.add(add);
  graph.overlap(2);
  graph.add("inner", inner).repeat(2);
  graph.add_parallel_for(3, [&](std::size_t) { add(); });
  graph.add([&] { Scope().spawn(add); });
  graph.add([&]() -> Task<> { co_return add(); });
  const Node bound = graph.add(add).thread(queue);
  for (int run = 0; run < 4; ++run) graph.launch();
  in_job([&] { EXPECT_EQ(graph.run(), Outcome::done); });
  EXPECT_EQ(sum, 8U * (1 + 2 + 3 + 4));
  EXPECT_TRUE(bound.ran());
}

/// Nodes that mix the cells which they read into those which they write. Any wrong order changes the result.
class RandomGraph {
 public:
  RandomGraph(unsigned seed, unsigned nodes) : random_(seed) {
    graph_.overlap(2 + below(3));
    std::vector<Node> added;
    for (unsigned index = 0; index < nodes; ++index) {
      // Many readers of the whole among writers of single cells make joins.
      const std::size_t read = below(cells), written = below(cells);
      const Step step = below(2) == 0 ? Step{0, cells, cells + index} : Step{read, read + 1, written};
      steps_.push_back(step);
      added.push_back(
          graph_.add([this, step] { this_job::yield(), apply(step, values_, this_job::run_index()); })
              .reads(data_.range(step.begin, step.end))
              .writes(data_.range(step.written, step.written + 1)));
      if (index != 0 && below(4) == 0) added.back().after(added[below(index)]);
    }
    values_.resize(cells + nodes, 1);
  }

  bool gives_the_serial_result(unsigned runs) {
    std::vector<std::uint64_t> serial = values_;
    for (unsigned run = 0; run < runs; ++run) {
      graph_.launch();
      for (const Step& step : steps_) apply(step, serial, run);
      if (below(4) == 0) this_job::yield();
    }
    wait_all();
    return values_ == serial;
  }

 private:
  static constexpr unsigned cells = 24;

  struct Step {
    std::size_t begin, end, written;
  };

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  static void apply(const Step& step, std::vector<std::uint64_t>& values, std::uint64_t run) {
    std::uint64_t mixed = values[step.written] + run;
    for (std::size_t cell = step.begin; cell < step.end; ++cell) mixed = mixed * 1'000'003 + values[cell];
    values[step.written] = mixed * 31 + 7;
  }

  std::mt19937 random_;
  Resource data_{"cells"};
  std::vector<Step> steps_;
  std::vector<std::uint64_t> values_;
  TaskGraph graph_;
};

TEST_P(Overlap, RandomGraphsGiveTheSerialResult) {
  for (unsigned seed = 0; seed < 60; ++seed)
    EXPECT_TRUE(RandomGraph(seed, seed % 3 == 0 ? 150 : 1 + seed).gives_the_serial_result(8)) << seed;
}

TEST(ExploredOverlap, GivesTheSerialResult) {
  for (unsigned seed = 0; seed < 4; ++seed)
    expect_always([&] { return RandomGraph(seed, 4).gives_the_serial_result(5); }, 200);
}

TEST(ExploredOverlap, MayBeCancelledAtAnyMomentWithSubgraphs) {
  expect_always(
      [] {
        Tracked<int> steps("steps");
        TaskGraph physics, graph;
        physics.add([&] { ++steps.write(); }).writes(steps);
        graph.overlap(3);
        graph.add("physics", physics).repeat(2);
        graph.add(nothing).when([] { return this_job::run_index() == 1; });
        const JobHandle first = graph.launch(), second = graph.launch(), third = graph.launch();
        second.cancel();
        return third.wait() == Outcome::done && first.is_finished() && second.is_finished() &&
               steps.read() >= 4;
      },
      300);
}

TEST(OverlapMisuse, NoRunsAtAll) {
  expect_misuse(Kind::bad_argument, {"overlap is given 0"}, [] { TaskGraph().overlap(0); });
}

TEST(OverlapMisuse, AskingForTheRunOutsideAGraph) {
  expect_misuse(Kind::no_value, {"\"host\"", "run_index"}, [] { in_job(this_job::run_index); });
}

TEST(OverlapMisuse, RunningItsOwnGraph) {
  expect_misuse(Kind::wait_misuse, {"\"again\" waits for itself"}, [] {
    TaskGraph graph;
    graph.overlap(2);
    graph.add("again", [&] { graph.run(); });
    graph.run();
  });
}

}  // namespace weft::test::overlap_test
// NOLINTEND(*-avoid-capturing-lambda-coroutines)
