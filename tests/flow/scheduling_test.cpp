// The scheduler's rules, where a finishing job or a waiter is tempted to run the next one itself.
#include <atomic>
#include <cstddef>
#include <thread>

#include "support/handles.hpp"

namespace weft::test::scheduling_test {

WEFT_SUITE(HandleWaits);

TEST_P(HandleWaits, NeverBuryTheWaiterBeneathAStrangerOrASuccessor) {
  const BusyWorkers busy;
  on_thread_and_in_job([] {
    jobs::Counter wait_returned(1);
    const Action needs_the_waiter = [&] { wait_returned.wait(); };
    const JobHandle earlier = schedule(needs_the_waiter);
    const JobHandle own = schedule(nothing);
    const JobHandle successor = schedule({.after = own}, needs_the_waiter);
    const JobHandle later = schedule(needs_the_waiter);
    EXPECT_TRUE(runs(own));
    wait_returned.decrement();
    combine(earlier, successor, later).wait();
  });
}

TEST_P(HandleWaits, TimedOnesRunNothingInPlaceAndHelpOnlyWithoutWorkers) {
  const BusyWorkers busy;
  in_job([] {
    const jobs::Fiber waiter = jobs::current_fiber();
    schedule([&] { EXPECT_FALSE(jobs::current_fiber() == waiter); }).wait_for(forever);
  });
  const JobHandle job = schedule(nothing);
  EXPECT_TRUE(GetParam() == 0 ? job.wait_for(forever) == Outcome::done : bool(stays_pending(job)));
  job.wait();
}

int count_leaves(int depth) {
  if (depth == 0) {
    return 1;
  }
  int left = 0;
  int right = 0;
  const JobHandle first = schedule([&] { left = count_leaves(depth - 1); });
  const JobHandle second = schedule([&] { right = count_leaves(depth - 1); });
  first.wait();
  second.wait();
  return left + right;
}

TEST_P(HandleWaits, ForOwnChildrenNeverExhaustTheFibers) {
  Config changed = config();
  changed.fibers = changed.max_fibers = 16;
  restart(changed);
  RawJobs().start_many(20, [] { EXPECT_EQ(count_leaves(7), 128); });
}

TEST_P(HandleWaits, JobsOutliveTheThreadThatScheduledThem) {
  int count = 0;
  JobHandle last;
  {
    const BusyWorkers busy;
    for (int i = 0; i < 20; ++i) {  // More threads than there are slots.
      std::thread([&] { last = schedule({.after = {last, schedule(nothing)}}, [&] { ++count; }); }).join();
    }
  }
  EXPECT_TRUE(runs(last) && count == 20);
}

TEST(Successors, AnIdleWorkerTakesOneWhileItsSiblingRuns) {
  const CheckedScheduler scheduler(2);
  std::atomic<int> started = 0;
  const Action needs_its_sibling = [&] {
    const int pair_complete = (started++ / 2 * 2) + 2;
    block_until([&] { return started >= pair_complete; });
  };
  const JobHandle root = schedule(nothing);
  const JobHandle both =
      combine(schedule({.after = root}, needs_its_sibling), schedule({.after = root}, needs_its_sibling));
  EXPECT_EQ(both.wait_for(forever), Outcome::done);

  TaskGraph graph;
  graph.add(nothing).before(graph.add(needs_its_sibling), graph.add(needs_its_sibling));
  for (int round = 0; round < 20; ++round) {
    until_workers_sleep();
    ASSERT_EQ(graph.run(), Outcome::done);
  }
}

WEFT_SUITE_WITH_WORKERS(BackgroundHandles, 1U, 7U);

TEST_P(BackgroundHandles, StayOffPlainThreadsAndOutOfUrgentWaiters) {
  on_thread_and_in_job([] {
    const jobs::Fiber waiter = jobs::current_fiber();
    const Action check = [&] { EXPECT_TRUE(is_worker_thread() && !(jobs::current_fiber() == waiter)); };
    const auto check_item = [&](std::size_t) { check(); };
    TaskGraph graph;
    graph.add(nothing).before(graph.add(check).priority(Priority::background),
                              graph.add_parallel_for(20, check_item).priority(Priority::background));
    for (int round = 0; round < 20; ++round) {
      schedule({.priority = Priority::background, .after = schedule(nothing)}, check).wait();
      schedule_parallel(20, {.priority = Priority::background}, check_item).wait();
      graph.run();
    }
  });
}

TEST_P(BackgroundHandles, KeepToTheirLimitAndNeverDeadlockOnIt) {
  Config changed = config();
  changed.max_background = 1;
  restart(changed);
  Occupancy running;
  const Action work = [&] {
    running.enter();
    std::this_thread::yield();
    running.leave();
  };
  const Action parent = [&] {
    work();
    schedule({.after = schedule(work)}, work).wait();
    schedule_parallel(8, [&](std::size_t) { work(); }).wait();
    TaskGraph graph;
    graph.add(work).before(graph.add(work), graph.add(work));
    graph.run();
    work();
  };
  for (int i = 0; i < 20; ++i) {
    schedule({.priority = Priority::background, .after = schedule(nothing)}, parent);
  }
  wait_all();
  EXPECT_EQ(running.peak(), 1);
}

TEST_P(BackgroundHandles, GiveTheirTurnBackWhenCancelledOrFailed) {
  Config changed = config();
  changed.max_background = 1;
  restart(changed);
  for (int round = 0; round < 50; ++round) {
    const JobHandle cancelled = schedule({.priority = Priority::background}, await_cancellation);
    const JobHandle failed = schedule({.priority = Priority::background}, failing("oops"));
    if (round % 2 == 0) {
      failed.wait();
    }
    cancelled.cancel();
    ASSERT_TRUE(ends(cancelled, Outcome::cancelled) && runs(failed, Outcome::failed));
  }
}

}  // namespace weft::test::scheduling_test
