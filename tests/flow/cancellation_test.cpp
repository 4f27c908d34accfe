#include <atomic>
#include <chrono>
#include <cstddef>

#include "support/handles.hpp"

namespace weft::test::cancellation_test {

WEFT_SUITE(Cancelling);

TEST_P(Cancelling, SkipsAQueuedJobAndLeavesAFinishedOneAlone) {
  const BusyWorkers busy;
  const JobHandle finished = schedule(nothing);
  finished.wait();
  const JobHandle waiting = schedule(must_not_run);
  for (const JobHandle& job : {waiting, finished, waiting}) {
    job.cancel();
  }
  EXPECT_TRUE(is_skipped(waiting, Outcome::cancelled));
  EXPECT_TRUE(runs(finished) && runs(schedule({.after = finished}, nothing)));
}

TEST_P(Cancelling, GoesToDependentsAndNeverToPredecessors) {
  Pause pause;
  const JobHandle before = schedule([&] {
    pause.here();
    EXPECT_FALSE(this_job::cancelled());
  });
  const JobHandle middle = schedule({.after = before}, must_not_run);
  const JobHandle behind = schedule({.after = middle}, must_not_run);
  const JobHandle clean_up = schedule({.after = behind, .always = true}, nothing);
  const JobHandle combined = combine(before, JobHandle());
  pause.until_reached();
  middle.cancel();
  combined.cancel();
  EXPECT_TRUE(stays_pending(middle) && stays_pending(clean_up));
  pause.release();
  EXPECT_TRUE(is_skipped(behind, Outcome::cancelled) && is_skipped(middle, Outcome::cancelled));
  EXPECT_TRUE(runs(before) && runs(clean_up));
}

TEST_P(Cancelling, ARunningJobEndsCancelledOnlyIfItLooked) {
  for (const bool looks : {true, false}) {
    Pause pause;
    const JobHandle job = schedule([&] {
      EXPECT_FALSE(this_job::cancelled());
      pause.here();
      EXPECT_TRUE(!looks || this_job::cancelled());
    });
    const JobHandle dependent = schedule({.after = job}, nothing);
    pause.until_reached();
    job.cancel();
    EXPECT_TRUE(stays_pending(job));
    pause.release();
    EXPECT_TRUE(runs(job, looks ? Outcome::cancelled : Outcome::done));
    EXPECT_TRUE(looks ? is_skipped(dependent, Outcome::cancelled) : runs(dependent));
  }
}

TEST_P(Cancelling, CutsSleepsShortButNeitherOtherWaitsNorLoopsNorDetachedChildren) {
  Gate gate;
  std::atomic<int> items = 0;
  const JobHandle job = schedule([&] {
    await_cancellation();
    await_cancellation();
    EXPECT_EQ(gate.handle().wait_for(forever), Outcome::done);
    parallel_for(1000, [&](std::size_t) { ++items; });
    EXPECT_TRUE(runs(schedule([] { EXPECT_FALSE(this_job::cancelled()); })));
  });
  until_parked(1);
  job.cancel();
  EXPECT_TRUE(stays_pending(job));
  gate.open();
  EXPECT_TRUE(runs(job, Outcome::cancelled));
  EXPECT_EQ(items, 1000);
}

TEST_P(Cancelling, AJobThatThenFailsIsFailed) {
  const JobHandle job = schedule([] {
    await_cancellation();
    this_job::fail("half written");
  });
  until_parked(1);
  job.cancel();
  EXPECT_TRUE(runs(job, Outcome::failed, {"half written"}));
}

TEST_P(Cancelling, RacingTheStartOrTheEndOfASleepResumesTheJobOnce) {
  for (int round = 0; round < 300; ++round) {
    const std::chrono::microseconds nap(round % 50);
    jobs::Counter next(1);
    int count = 0;
    const JobHandle job = schedule([&] {
      ++count;
      this_job::sleep_for(nap);
      next.wait();
      EXPECT_EQ(next.value(), 0);
    });
    job.wait_for(nap);
    job.cancel();
    this_job::yield();
    next.decrement();
    const Outcome outcome = job.wait();
    ASSERT_TRUE(job.ran() ? count == 1 && outcome == Outcome::done
                          : count == 0 && outcome == Outcome::cancelled);
  }
}

#if WEFT_EXCEPTIONS
TEST_P(Cancelling, CancelledEscapingAJobIsNoFailure) {
  const JobHandle job = schedule([] { throw Cancelled(); });
  EXPECT_TRUE(is_skipped(schedule({.after = job}, must_not_run), Outcome::cancelled));
  EXPECT_TRUE(runs(job, Outcome::cancelled));
}
#endif

}  // namespace weft::test::cancellation_test
