#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::subgraph_test {

WEFT_SUITE(Subgraphs);

TEST_P(Subgraphs, AreOrderedByWhatTheirNodesDeclare) {
  Tracked<std::string> bodies("bodies");
  TaskGraph physics, frame;
  physics.add("collide", [&] { bodies.write() += 'c'; }).writes(bodies);
  physics.add("solve", [&] { bodies.write() += 's'; }).writes(bodies);
  frame.add("input", [&] { bodies.write() += 'i'; }).writes(bodies);
  const Node node = frame.add("physics", physics);
  frame.add("draw", [&] { bodies.write() += 'd'; }).writes(bodies);
  frame.launch();
  schedule({.writes = bodies}, [&] { bodies.write() += '|'; });
  EXPECT_EQ(frame.run(), Outcome::done);
  EXPECT_EQ(bodies.read(), "icsd|icsd");
  EXPECT_TRUE(node.ran());
}

TEST_P(Subgraphs, MayChangeAfterTheyWereAddedAtAnyDepth) {
  Tracked<int> first("first"), second("second");
  TaskGraph inner, middle, outer;
  middle.add("inner", inner);
  outer.add("middle", middle).reads(first);
  outer.add("after", [&] { second.write() *= 10; }).writes(second);
  EXPECT_EQ(outer.run(), Outcome::done);

  inner.add([&] { second.write() += first.read() + 1; }).writes(second);  // It borrows `first`.
  EXPECT_EQ(outer.run(), Outcome::done);
  EXPECT_EQ(second.read(), 10);
  EXPECT_TRUE(mentions(outer.to_dot(), {"n0 -> n1", "second"}));

  inner.clear();
  EXPECT_FALSE(mentions(outer.to_dot(), {"n0 -> n1"}));
}

TEST_P(Subgraphs, MayBeMovedInOrSharedByManyNodes) {
  std::atomic<int> calls = 0;
  auto capture = std::make_shared<int>();
  TaskGraph shared, frame;
  shared.add([&] { ++calls; });
  for (int i = 0; i < 20; ++i) frame.add("shared", shared);
  {
    TaskGraph kept;
    kept.add([&calls, capture] { calls += 100; });
    frame.add("kept", std::move(kept));
  }
  const TaskGraph moved = std::move(shared);
  EXPECT_EQ(frame.run(), Outcome::done);
  EXPECT_EQ(calls, 120);
  frame.clear();
  EXPECT_EQ(capture.use_count(), 1);
}

TEST_P(Subgraphs, PassOnAFailureThatDoesNotStopTheNextRun) {
  Tracked<int> bodies("bodies");
  bool fails = true;
  TaskGraph physics, frame;
  physics.add("solve", [&] { fails ? this_job::fail("diverged") : static_cast<void>(++bodies.write()); })
      .writes(bodies);
  const Node node = frame.add("physics", physics).repeat(3);
  const Node draw = frame.add("draw", nothing).reads(bodies);
  EXPECT_EQ(frame.run(), Outcome::failed);
  EXPECT_EQ(frame.error(), "diverged");
  EXPECT_EQ(node.outcome(), Outcome::failed);
  EXPECT_FALSE(draw.ran());
  fails = false;
  EXPECT_EQ(frame.run(), Outcome::done);
  EXPECT_TRUE(runs(schedule({.reads = bodies}, [&] { EXPECT_EQ(bodies.read(), 3); })));
}

#if WEFT_EXCEPTIONS
TEST_P(Subgraphs, PassOnAnException) {
  TaskGraph physics, frame;
  physics.add([] { throw std::range_error("diverged"); });
  frame.add("physics", physics);
  EXPECT_EQ(thrown_by<std::range_error>([&] { frame.run(); }), "diverged");
}
#endif

TEST_P(Subgraphs, AreCancelledWithTheirRunUnlessTheNodeIsAlways) {
  Event started;
  TaskGraph work, clean_up, frame;
  const Node sleeper = work.add([&] { started.set(), await_cancellation(); });
  work.add(must_not_run).after(sleeper);
  const Node cleaner = clean_up.add([] { EXPECT_FALSE(this_job::cancelled()); });
  frame.add("clean up", clean_up).after(frame.add("work", work)).always();
  const JobHandle run = frame.launch();
  started.wait();
  run.cancel();
  EXPECT_TRUE(ends(run, Outcome::cancelled));
  EXPECT_TRUE(cleaner.ran());
}

TEST_P(Subgraphs, RunTheirBoundNodesOnThatThread) {
  ThreadQueue queue("main");
  const std::thread::id owner = os_thread();
  TaskGraph render, frame;
  const Node present = render.add([&] { EXPECT_EQ(os_thread(), owner); }).thread(queue);
  frame.add("render", render);
  EXPECT_EQ(frame.run(), Outcome::done);
  EXPECT_TRUE(present.ran());
}

TEST_P(Subgraphs, AGraphThatContainsItselfIsAProblemUntilThatIsMended) {
  TaskGraph a, b, outer;
  outer.add("a", a);
  a.add("to b", b);
  b.add("to a", a);
  const std::vector<Problem> problems = outer.check();
  ASSERT_EQ(problems.size(), 1U);
  EXPECT_EQ(problems[0].kind, Problem::Kind::cycle);
  EXPECT_EQ(problems[0].nodes, (std::vector<std::string>{"to b", "to a"}));
  EXPECT_EQ(outer.run(), Outcome::failed);
  diagnostics().expect_one(Kind::invalid_graph, {"contains itself"});
  EXPECT_TRUE(mentions(a.to_dot(), {"to b"}));
  b.clear();
  EXPECT_EQ(outer.run(), Outcome::done);

  b.add("itself", b);
  EXPECT_EQ(b.check().at(0).nodes, std::vector<std::string>{"itself"});
}

TEST_P(Subgraphs, TheirProblemsAreTheirParents) {
  TaskGraph physics, frame;
  const Node a = physics.add("a", nothing), b = physics.add("b", nothing).after(a);
  a.after(b);
  frame.add("physics", physics);
  EXPECT_EQ(frame.check().at(0).nodes, (std::vector<std::string>{"physics/a", "physics/b"}));
}

TEST_P(Subgraphs, OneThatIsDestroyedWaitsForTheOuterRunAndLeavesAProblem) {
  TaskGraph middle, frame;
  std::optional<TaskGraph> physics(std::in_place);
  bool has_run = false;
  physics->add([&] { has_run = true; });
  middle.add("physics", *physics);
  frame.add("middle", middle).after(frame.add([] { this_job::sleep_for(moment); }));
  frame.launch();
  physics.reset();
  EXPECT_TRUE(has_run);
  EXPECT_EQ(frame.run(), Outcome::failed);
  diagnostics().expect_one(Kind::invalid_graph, {"\"physics\" has been destroyed"});
}

TEST(SubgraphDot, IsANestedClusterWhoseNamesStayText) {
  const Resource bodies("bodies");
  TaskGraph solver, physics, frame;
  solver.add("solve", nothing).writes(bodies);
  physics.add("sol\"ver", solver);
  frame.add("physics", physics);
  frame.add("draw", nothing).reads(bodies);
  EXPECT_EQ(frame.to_dot(), R"(digraph weft {
  compound=true;
  node [shape=box];
  subgraph cluster_n0 {
    label="physics";
    n0 [shape=point, style=invis];
    subgraph cluster_n0_0 {
      label="sol\"ver";
      n0_0 [shape=point, style=invis];
      n0_0_0 [label="solve"];
    }
  }
  n1 [label="draw"];
  n0 -> n1 [style=dashed, label="bodies", ltail=cluster_n0];
}
)");
}

TEST(SubgraphMisuse, ChangingOneWhileItsParentRuns) {
  expect_misuse(Kind::graph_in_use, {"while it runs"}, [] {
    Gate gate;
    TaskGraph physics, frame;
    frame.add("physics", physics);
    frame.launch({.after = gate.handle()});
    physics.add(nothing);
  });
}

TEST(SubgraphMisuse, GivingOneAThread) {
  expect_misuse(Kind::bad_argument, {"\"physics\" is a sub-graph"}, [] {
    ThreadQueue queue("main");
    TaskGraph physics, frame;
    frame.add("physics", physics).thread(queue);
  });
}

}  // namespace weft::test::subgraph_test
