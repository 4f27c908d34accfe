// A graph's run as one job among others.
#include <memory>
#include <thread>

#include "support/handles.hpp"

namespace weft::test::launch_test {

WEFT_SUITE(Launches);

TEST_P(Launches, RunsOfOneGraphQueueInOrder) {
  Trace trace;
  TaskGraph graph;
  graph.add(trace.step('(')).before(graph.add(trace.step(')')));
  Gate gate;
  const JobHandle first = graph.launch({.after = gate.handle()});
  const JobHandle second = graph.launch({.priority = Priority::high});
  EXPECT_TRUE(stays_pending(second));
  gate.open();
  EXPECT_EQ(graph.run(), Outcome::done);
  EXPECT_TRUE(first.is_finished() && second.is_finished());
  EXPECT_EQ(trace.text(), "()()()");
}

TEST_P(Launches, FromManyThreadsNeverOverlapAndTheDestructorWaitsForThem) {
  int begun = 0;
  int ended = 0;
  auto graph = std::make_unique<TaskGraph>();
  const Node begin = graph->add([&] { EXPECT_EQ(begun++, ended); });
  graph->add([&] { ++ended; }).after(graph->add([] { this_job::yield(); }).after(begin));
  const Action launch_many = [&] {
    for (int i = 0; i < 50; ++i) {
      graph->launch();
    }
  };
  std::thread rival(launch_many);
  on_thread_and_in_job(launch_many);
  rival.join();
  graph.reset();
  EXPECT_EQ(ended, 150);
}

TEST_P(Launches, AFailedOrSkippedOneDoesNotStopTheNext) {
  int count = 0;
  TaskGraph graph;
  graph.add([&] {
    if (++count == 1) {
      this_job::fail("first frame");
    }
  });
  Gate gate;
  const JobHandle failed = graph.launch({.after = gate.handle()});
  const JobHandle skipped = graph.launch({.after = failed});
  const JobHandle cancelled = graph.launch();
  const JobHandle next = graph.launch();
  cancelled.cancel();
  gate.open();
  EXPECT_TRUE(ends(next, Outcome::done) && count == 2);
  EXPECT_TRUE(ends(failed, Outcome::failed, {"first frame"}));
  EXPECT_TRUE(is_skipped(skipped, Outcome::failed) && is_skipped(cancelled, Outcome::cancelled));
}

TEST_P(Launches, DeclareAllTheirNodesRegionsAndTheirOwn) {
  const Resource clips("clips");
  const Resource poses("poses");
  const Resource extra("extra");
  Pause pause;
  TaskGraph graph;
  graph.add(nothing).reads(clips).writes(poses.range(0, 10)).before(graph.add(pause.step()));
  const JobHandle run = graph.launch({.writes = extra});
  pause.until_reached();
  EXPECT_TRUE(runs(schedule({.reads = clips, .writes = poses.range(10, 20)}, nothing)));
  EXPECT_TRUE(stays_pending(schedule({.writes = clips}, nothing)));
  EXPECT_TRUE(stays_pending(schedule({.reads = poses.range(9, 10)}, nothing)));
  EXPECT_TRUE(stays_pending(schedule({.reads = extra}, nothing)));
  pause.release();
  wait_all();
  EXPECT_TRUE(ends(run, Outcome::done));
}

TEST_P(Launches, ARunOutsideAnyJobWaitsForEarlierWritersAndHoldsBackLaterOnes) {
  const Resource poses("poses");
  Trace trace;
  TaskGraph graph;
  const Node first = graph.add([&] {
    trace.add('b');
    EXPECT_TRUE(stays_pending(schedule({.writes = poses}, trace.step('d'))));
  });
  graph.add(trace.step('c')).reads(poses).after(first);
  schedule({.after = schedule([] { this_job::sleep_for(moment); }), .writes = poses}, trace.step('a'));
  EXPECT_EQ(graph.run(), Outcome::done);
  wait_all();
  EXPECT_EQ(trace.text(), "abcd");
}

TEST_P(Launches, AreSkippedForDataThatAJobHasSpoiled) {
  Resource poses("poses");
  TaskGraph graph;
  graph.add(nothing).writes(poses);
  EXPECT_TRUE(runs(graph.launch()));
  EXPECT_TRUE(runs(schedule({.writes = poses}, failing("job")), Outcome::failed, {"job"}));
  EXPECT_TRUE(is_skipped(graph.launch(), Outcome::failed, {"job"}));
  diagnostics().expect_one(Kind::spoiled_resource, {"poses"});
  poses.reset();
  EXPECT_TRUE(runs(graph.launch()));
}

TEST_P(Launches, StayInOrderWithAThreadThatSchedulesMeanwhile) {
  const Resource a("a"), b("b");
  int count = 0;
  TaskGraph graph;
  graph.add([&] { ++count; }).writes(a).reads(b);
  std::thread rival([&] {
    for (int i = 0; i < 500; ++i) schedule({.writes = i % 2 == 0 ? a : b}, [&] { ++count; }).wait();
  });
  for (int i = 0; i < 2000; ++i) graph.run();
  rival.join();
  EXPECT_EQ(count, 2500);
}

TEST_P(Launches, ARepeatedRunIsSeenByWhoeverAsksLater) {
  Tracked<int> data("data", 0);
  Pause pause;
  TaskGraph graph;
  Action step = nothing;
  graph.add([&] { step(); }).writes(data);
  graph.run();
  step = pause.step();
  const JobHandle run = graph.launch({.name = "frame"});
  pause.until_reached();
  EXPECT_EQ(data.read(), 0);
  diagnostics().expect_one(Kind::undeclared_access, {"data", "frame"});
  const JobHandle reader = schedule({.reads = data}, nothing);
  EXPECT_TRUE(stays_pending(reader));
  pause.release();
  EXPECT_TRUE(runs(reader));
  EXPECT_TRUE(run.is_finished());
}

TEST_P(Launches, AnIdleGraphMayOutliveItsResources) {
  TaskGraph graph;
  const Resource poses("poses");
  graph.add(nothing).writes(poses);
  EXPECT_TRUE(ends(graph.launch(), Outcome::done));
}

}  // namespace weft::test::launch_test
