// What a graph's later runs make of spoiled data. Nodes in a sub-graph act as they would in the outer graph.
#include "support/handles.hpp"

namespace weft::test::mending_test {

/// The parameter is the number of workers.
class Mending : public SchedulerFixture {
 protected:
  void TearDown() override {
    diagnostics().claim(Kind::spoiled_resource);
    stop();
  }
};
INSTANTIATE_TEST_SUITE_P(, Mending, testing::Values(0U, 1U, 7U), testing::PrintToStringParamName());

bool is_whole(const Region& region) { return schedule({.reads = region}, nothing).wait() == Outcome::done; }
bool is_first_run() { return this_job::run_index() == 0; }
void fail_at_first() { is_first_run() ? this_job::fail("halfway") : nothing(); }

struct Frame {
  explicit Frame(bool has_subgraph) : systems(has_subgraph ? inner : graph) {
    if (has_subgraph) graph.add("inner", inner);
  }

  Resource world{"world"}, paths{"paths"};
  TaskGraph inner, graph;
  TaskGraph& systems;
};

// The second run mends what the first has spoiled through `world`, though it does not write that itself.
TEST_P(Mending, AQueuedRunMendsHoweverLateItStarts) {
  for (const bool has_subgraph : {false, true}) {
    for (const bool resets : {false, true}) {
      Frame frame(has_subgraph);
      const Node step = frame.systems.add(fail_at_first).writes(frame.world);
      frame.systems.add(must_not_run).writes(frame.paths).after(step).when(is_first_run);
      EXPECT_EQ(frame.graph.run(), Outcome::failed);
      Gate gate;
      frame.graph.launch({.after = gate.handle()});
      const JobHandle behind = schedule({.reads = frame.paths}, nothing);
      if (resets) frame.world.reset();
      gate.open();
      EXPECT_TRUE(runs(behind)) << has_subgraph << resets;
    }
  }
}

TEST_P(Mending, OnlyAWriterThatRunsAgainMends) {
  for (const bool has_subgraph : {false, true}) {
    Frame frame(has_subgraph);
    frame.systems.add(fail_at_first).writes(frame.world).when([] { return this_job::run_index() != 1; });
    frame.systems.add(nothing).writes(frame.paths).when(is_first_run);
    EXPECT_EQ(frame.graph.run(), Outcome::failed);
    EXPECT_TRUE(is_whole(frame.paths)) << has_subgraph;
    EXPECT_EQ(frame.graph.run(), Outcome::done);
    EXPECT_FALSE(is_whole(frame.world)) << has_subgraph;
    EXPECT_EQ(frame.graph.run(), Outcome::done);
    EXPECT_TRUE(is_whole(frame.world)) << has_subgraph;
  }
}

TEST_P(Mending, ACancelledRunMendsNothing) {
  for (const bool has_subgraph : {false, true}) {
    Frame frame(has_subgraph);
    frame.systems.add(fail_at_first).writes(frame.world);
    frame.systems.add(nothing).reads(frame.world).writes(frame.paths);
    EXPECT_EQ(frame.graph.run(), Outcome::failed);
    Gate gate;
    const JobHandle second = frame.graph.launch({.after = gate.handle()});
    second.cancel();
    gate.open();
    EXPECT_TRUE(is_skipped(second, Outcome::cancelled));
    EXPECT_FALSE(is_whole(frame.paths)) << has_subgraph;
    EXPECT_EQ(frame.graph.run(), Outcome::done);
    EXPECT_TRUE(is_whole(frame.paths)) << has_subgraph;
  }
}

TEST_P(Mending, ACancelStaysInItsRun) {
  for (const bool has_subgraph : {false, true}) {
    Frame frame(has_subgraph);
    Pause pause;
    const Node step = frame.systems.add(pause.step()).when(is_first_run);
    frame.systems.add(nothing).writes(frame.paths).after(step);
    const JobHandle first = frame.graph.launch(), second = frame.graph.launch();
    pause.until_reached();
    first.cancel();
    pause.release();
    EXPECT_TRUE(runs(first, Outcome::cancelled));
    EXPECT_TRUE(runs(second)) << has_subgraph;
  }
}

TEST_P(Mending, ARunThatWasSkippedForAnotherJobStopsNoLaterOne) {
  for (const bool has_subgraph : {false, true}) {
    Frame frame(has_subgraph);
    const Node step =
        frame.systems.add([] { this_job::run_index() == 1 ? this_job::fail("once") : nothing(); });
    frame.systems.add(nothing).writes(frame.paths).after(step);
    const JobHandle load = schedule({.writes = frame.world}, failing("halfway"));
    EXPECT_TRUE(is_skipped(frame.graph.launch({.after = load}), Outcome::failed));
    EXPECT_EQ(frame.graph.run(), Outcome::failed);
    EXPECT_EQ(frame.graph.run(), Outcome::done) << has_subgraph;
  }
}

TEST_P(Mending, NodesMayShareTheWriting) {
  for (const bool has_subgraph : {false, true}) {
    Frame frame(has_subgraph);
    frame.systems.add(nothing).writes(frame.world.range(0, 50));
    frame.graph.add(nothing).writes(frame.world.range(50, 100));
    EXPECT_TRUE(is_skipped(frame.graph.launch({.after = schedule(failing("no level"))}), Outcome::failed));
    EXPECT_TRUE(
        is_skipped(schedule({.reads = frame.world, .writes = frame.paths}, nothing), Outcome::failed));
    EXPECT_EQ(frame.graph.run(), Outcome::done);
    EXPECT_TRUE(is_whole(frame.paths)) << has_subgraph;
  }
}

TEST_P(Mending, ASubgraphThatIsCancelledBetweenPassesSpoils) {
  Frame frame(false);
  frame.inner.add([&] { frame.graph.cancel(); }).writes(frame.world).when(is_first_run);
  frame.graph.add("inner", frame.inner).repeat(3);
  EXPECT_EQ(frame.graph.run(), Outcome::cancelled);
  EXPECT_FALSE(is_whole(frame.world));
}

TEST_P(Mending, WhatOthersHaveSpoiledStopsEveryRun) {
  Frame frame(false);
  frame.graph.add(nothing).writes(frame.paths);
  EXPECT_TRUE(runs(schedule({.writes = frame.world}, failing("halfway")), Outcome::failed));
  EXPECT_TRUE(is_skipped(schedule({.reads = frame.world, .writes = frame.paths}, nothing), Outcome::failed));
  for (int run = 0; run < 3; ++run) EXPECT_TRUE(is_skipped(frame.graph.launch(), Outcome::failed)) << run;
  frame.world.reset();
  EXPECT_EQ(frame.graph.run(), Outcome::done);
  EXPECT_TRUE(is_whole(frame.paths));
}

TEST_P(Mending, ASubgraphThatIsSkippedOrNeverStartsSpoilsUntilItHasRun) {
  for (const bool is_skipped : {false, true}) {
    Frame frame(false);
    frame.inner.add(nothing).writes(frame.world);
    const Node node = frame.graph.add("inner", frame.inner);
    is_skipped ? node.after(frame.graph.add(fail_at_first)) : node.when([] { return fail_at_first(), true; });
    EXPECT_EQ(frame.graph.run(), Outcome::failed);
    EXPECT_FALSE(is_whole(frame.world)) << is_skipped;
    EXPECT_EQ(frame.graph.run(), Outcome::done);
    EXPECT_TRUE(is_whole(frame.world)) << is_skipped;
  }
}

TEST_P(Mending, ASubgraphsNodeSpoilsWhatItHasDeclaredItself) {
  Frame frame(false);
  frame.inner.add(fail_at_first);
  frame.graph.add("inner", frame.inner).writes(frame.world);
  EXPECT_EQ(frame.graph.run(), Outcome::failed);
  EXPECT_FALSE(is_whole(frame.world));
  EXPECT_EQ(frame.graph.run(), Outcome::done);
  EXPECT_TRUE(is_whole(frame.world));
}

TEST_P(Mending, EachPassOfARepeatedSubgraphIsALaterRun) {
  Frame frame(false);
  int passes = 0;
  TaskGraph tolerated;
  tolerated.add([&] { passes == 1 ? this_job::fail("halfway") : nothing(); }).writes(frame.world);
  frame.inner.add([&] { ++passes, static_cast<void>(tolerated.run()); }).writes(frame.world);
  frame.graph.add("inner", frame.inner).repeat(3);
  EXPECT_EQ(frame.graph.run(), Outcome::done);
  EXPECT_EQ(passes, 3);
  EXPECT_TRUE(is_whole(frame.world));
}

}  // namespace weft::test::mending_test
