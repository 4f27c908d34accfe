// JobHandle::add_dependency.
#include <thread>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::links_test {

WEFT_SUITE(Links);

TEST_P(Links, AnAddedDependencyHoldsTheJobBack) {
  Gate first;
  Gate second;
  Trace trace;
  const JobHandle job = schedule({.after = first.handle()}, trace.step('b'));
  const JobHandle added = schedule({.after = second.handle()}, trace.step('a'));
  for (const JobHandle& dependency : {added, added, JobHandle()}) {
    EXPECT_EQ(job.add_dependency(dependency), Link::added);
  }
  first.open();
  EXPECT_TRUE(stays_pending(job));
  second.open();
  EXPECT_TRUE(runs(job));
  EXPECT_EQ(trace.text(), "ab");
}

TEST_P(Links, ItIsTooLateOnceTheJobIsQueuedRunningOrFinished) {
  const BusyWorkers busy;
  const Gate closed;
  Pause pause;
  const JobHandle job = schedule(pause.step());
  EXPECT_EQ(job.add_dependency(closed.handle()), Link::too_late);
  pause.until_reached();
  EXPECT_EQ(job.add_dependency(closed.handle()), Link::too_late);
  pause.release();
  EXPECT_TRUE(runs(job));
  EXPECT_EQ(job.add_dependency(closed.handle()), Link::too_late);
  EXPECT_EQ(JobHandle().add_dependency(closed.handle()), Link::too_late);
}

TEST_P(Links, ACycleThroughAnyKindOfEdgeIsRefusedAndChangesNothing) {
  Resource poses("poses");
  Gate gate;
  const JobHandle head = schedule({.after = gate.handle(), .reads = poses}, nothing);
  const JobHandle by_data = schedule({.writes = poses}, nothing);
  const JobHandle by_after = schedule({.after = by_data}, nothing);
  const JobHandle by_link = schedule({.after = gate.handle()}, nothing);
  const JobHandle by_combine = combine(by_link, gate.handle());
  EXPECT_EQ(by_link.add_dependency(by_after), Link::added);
  for (const JobHandle& dependent : {head, by_data, by_after, by_link, by_combine}) {
    EXPECT_EQ(head.add_dependency(dependent), Link::would_cycle);
  }
  gate.open();
  EXPECT_TRUE(ends(by_combine, Outcome::done));
}

TEST_P(Links, AnAlreadyFailedOrCancelledJobPassesItsOutcomeOn) {
  const JobHandle failed = schedule(failing("bad header"));
  const JobHandle cancelled = Gate().handle();
  failed.wait();
  Gate gate;
  const JobHandle after_failed = schedule({.after = gate.handle()}, must_not_run);
  const JobHandle after_cancelled = schedule({.after = gate.handle()}, must_not_run);
  EXPECT_EQ(after_failed.add_dependency(failed), Link::added);
  EXPECT_EQ(after_cancelled.add_dependency(cancelled), Link::added);
  EXPECT_TRUE(stays_pending(after_failed));
  gate.open();
  EXPECT_TRUE(is_skipped(after_failed, Outcome::failed, {"bad header"}));
  EXPECT_TRUE(is_skipped(after_cancelled, Outcome::cancelled));
}

TEST_P(Links, OneThatRacesTheReleaseIsEitherHonouredOrTooLate) {
  for (int round = 0; round < 500; ++round) {
    Gate late;
    int count = 0;
    const JobHandle job = schedule({.after = schedule(nothing)}, [&] { ++count; });
    if (job.add_dependency(late.handle()) == Link::added) {
      this_job::yield();
      ASSERT_FALSE(job.ran());
      late.open();
    }
    ASSERT_TRUE(runs(job) && count == 1);
  }
}

TEST(RacingLinks, OfTwoOppositeOnesExactlyOneIsAdded) {
  const CheckedScheduler scheduler(1);
  for (int round = 0; round < 200; ++round) {
    Gate gate;
    const JobHandle a = schedule({.after = gate.handle()}, nothing);
    const JobHandle b = schedule({.after = gate.handle()}, nothing);
    Link theirs = Link::too_late;
    std::thread rival([&] { theirs = b.add_dependency(a); });
    const Link ours = a.add_dependency(b);
    rival.join();
    ASSERT_TRUE((ours == Link::added && theirs == Link::would_cycle) ||
                (ours == Link::would_cycle && theirs == Link::added));
    gate.open();
    combine(a, b).wait();
  }
}

}  // namespace weft::test::links_test
