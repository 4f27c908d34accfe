// How spoiling spreads from jobs and nodes, what ends it, and that no failure goes unreported.
#include <memory>
#include <stdexcept>

#include "support/handles.hpp"

namespace weft::test::spoiling_test {

WEFT_SUITE(Spoiling);

bool is_whole(const Region& region) { return schedule({.reads = region}, nothing).wait() == Outcome::done; }

TEST_P(Spoiling, TheWarningNamesTheCauseAndItsResetClearsTheRest) {
  Resource bodies("bodies");
  const Resource visible("visible"), sounds("sounds"), picture("picture");
  Gate gate;
  const JobHandle physics =
      schedule({.name = "physics", .after = gate.handle(), .writes = bodies}, failing("bad contact"));
  schedule({.name = "cull", .reads = bodies, .writes = visible}, must_not_run);
  schedule({.name = "draw", .reads = visible, .writes = picture}, must_not_run);
  schedule({.name = "mix", .after = physics, .writes = sounds}, must_not_run);
  gate.open();
  wait_all();
  EXPECT_FALSE(is_whole(picture) || is_whole(sounds));
  diagnostics().expect_one(Kind::spoiled_resource,
                           {"job \"physics\" failed: bad contact", "reset() on resource \"bodies\""});
  Gate late;
  const JobHandle earlier = schedule({.after = late.handle(), .reads = picture}, must_not_run);
  bodies.reset();
  EXPECT_TRUE(is_whole(visible) && is_whole(picture) && is_whole(sounds));
  late.open();
  EXPECT_TRUE(is_skipped(earlier, Outcome::failed));
}

TEST_P(Spoiling, DataWithTwoCausesNeedsBothReset) {
  for (const bool in_order : {true, false}) {
    Resource a("a"), b("b");
    const Resource sum("sum");
    EXPECT_TRUE(runs(schedule({.writes = a}, failing("one")), Outcome::failed));
    EXPECT_TRUE(runs(schedule({.writes = b}, failing("two")), Outcome::failed));
    schedule({.reads = {a, b}, .writes = sum}, must_not_run).wait();
    diagnostics().expect_one(Kind::spoiled_resource, {"one", "two", "\"a\" and resource \"b\""});
    (in_order ? a : b).reset();
    EXPECT_FALSE(is_whole(sum));
    (in_order ? b : a).reset();
    EXPECT_TRUE(is_whole(sum));
  }
}

TEST_P(Spoiling, AResetBeforeTheFailureSparesWhatIsScheduledAfterIt) {
  Resource bodies("bodies");
  const Resource visible("visible");
  Gate gate;
  schedule({.after = gate.handle(), .writes = bodies}, failing("oops"));
  const JobHandle cull = schedule({.reads = bodies, .writes = visible}, must_not_run);
  bodies.reset();
  const JobHandle draw = schedule({.reads = {bodies, visible}}, nothing);
  bodies.reset();
  gate.open();
  EXPECT_TRUE(is_skipped(cull, Outcome::failed) && runs(draw));
}

TEST_P(Spoiling, ANodeSpoilsWhatItDeclaredUntilItsGraphWritesThatAgain) {
  const Resource world("world"), sky("sky"), copy("copy");
  Action step = failing("halfway");
  TaskGraph frame, other;
  frame.add("step", [&] { step(); }).writes(world.range(0, 10)).reads(copy);
  frame.add(nothing).writes(sky, world.range(10, 20));
  other.add(nothing).reads(world);
  EXPECT_EQ(frame.run(), Outcome::failed);
  EXPECT_TRUE(is_whole(sky) && is_whole(world.range(10, 20)));
  EXPECT_TRUE(
      is_skipped(schedule({.reads = world, .writes = copy}, must_not_run), Outcome::failed, {"halfway"}));
  EXPECT_EQ(other.run(), Outcome::failed);
  diagnostics().expect_one(Kind::spoiled_resource, {"step", "world"});

  Gate gate;
  const JobHandle cancelled = frame.launch({.after = gate.handle()});
  cancelled.cancel();
  gate.open();
  EXPECT_TRUE(is_skipped(cancelled, Outcome::cancelled) && !is_whole(world));

  step = nothing;
  EXPECT_EQ(frame.run(), Outcome::done);
  EXPECT_TRUE(is_whole(world) && is_whole(copy) && other.run() == Outcome::done);
}

TEST_P(Spoiling, JobsBetweenQueuedRunsSeeTheRunBeforeThem) {
  const Resource world("world");
  int count = 0;
  TaskGraph frame;
  frame
      .add([&] {
        if (++count == 1) this_job::fail("halfway");
      })
      .writes(world);
  Gate gate;
  frame.launch({.after = gate.handle()});
  const JobHandle first = schedule({.reads = world}, must_not_run);
  frame.launch();
  const JobHandle second = schedule({.reads = world}, nothing);
  gate.open();
  EXPECT_TRUE(is_skipped(first, Outcome::failed) && runs(second));
}

WEFT_SUITE(LostFailures);

TEST_P(LostFailures, WithNoHandleLeftAreReportedByWaitAll) {
  const Resource file("file");
  TaskGraph graph;
  graph.add("bake", failing("no light"));
  schedule({.name = "autosave", .writes = file}, failing("disk full"));
  wait_all();
  diagnostics().expect_one(Kind::lost_failure, {"autosave", "disk full"});
  graph.launch();
  wait_all();
  diagnostics().expect_one(Kind::lost_failure, {"bake", "no light"});
  EXPECT_EQ(graph.error(), "no light");
}

TEST_P(LostFailures, WithAHandleAreReportedByShutdownAndOnlyOnce) {
  const JobHandle job = schedule({.name = "autosave"}, failing("disk full"));
  wait_all();
  EXPECT_FALSE(diagnostics().has(Kind::lost_failure));
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"autosave", "disk full"});
}

TEST_P(LostFailures, TheSecondOfTwoIsReported) {
  {
    const JobHandle first = schedule(failing("first"));
    const JobHandle second = schedule({.after = first, .always = true}, failing("second"));
    EXPECT_TRUE(ends(combine(first, second), Outcome::failed, {"first"}));
  }
  wait_all();
  diagnostics().expect_one(Kind::lost_failure, {"second"});

  TaskGraph graph;
  graph.add(failing("first")).before(graph.add(failing("second")).always());
  EXPECT_EQ(graph.run(), Outcome::failed);
  wait_all();
  diagnostics().expect_one(Kind::lost_failure, {"second"});
}

#if WEFT_EXCEPTIONS
TEST_P(LostFailures, NoResourceOrGraphKeepsAnExceptionPastWaitAll) {
  const Resource world("world"), sky("sky");
  const auto thrown = std::make_shared<int>();
  TaskGraph graph;
  graph.add([&] { throw std::shared_ptr(thrown); }).writes(sky);
  EXPECT_THROW(graph.run(), std::shared_ptr<int>);
  EXPECT_THROW(schedule({.writes = world}, [&] { throw std::shared_ptr(thrown); }).wait(),
               std::shared_ptr<int>);
  EXPECT_THROW(schedule({.reads = world}, must_not_run).wait(), std::shared_ptr<int>);
  wait_all();
  EXPECT_EQ(thrown.use_count(), 1);
  EXPECT_FALSE(is_whole(world));
  diagnostics().expect_one(Kind::spoiled_resource, {"world"});
}
#endif

}  // namespace weft::test::spoiling_test
