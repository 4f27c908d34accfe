#include <atomic>
#include <chrono>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test::waiting_test {

WEFT_SUITE(Waiting);

TEST_P(Waiting, TwoParentsEachWaitForAChild) {
  std::atomic<int> finished = 0;
  jobs::Counter missing(2);
  RawJobs parents;
  parents.start_many(2, [&] {
    int from_child = 0;
    RawJobs child;
    child.start([&] { from_child = 1; });
    meet(missing);
    child.wait();
    finished += from_child;
  });
  run_until([&] { return finished == 2; });
  parents.wait();
  EXPECT_EQ(live_stats().parked_fibers, 0U);
}

// Had the waiter run a stranger on its own stack, it could never return to open the stranger's gate.
TEST_P(Waiting, AWaiterIsNeverStuckBeneathAJobItPickedUp) {
  const BusyWorkers busy;
  on_thread_and_in_job([] {
    jobs::Counter gate(1);
    jobs::Counter missing(2);
    const Action stranger = [&] {
      missing.decrement();
      gate.wait();
    };
    RawJobs strangers;
    RawJobs own;
    strangers.start(stranger);
    own.start([&] { missing.wait(); });
    strangers.start(stranger);
    own.wait();
    EXPECT_EQ(missing.value(), 0);
    gate.decrement();
  });
}

TEST_P(Waiting, WaitAllCoversParkedSleepingAndUncountedJobs) {
  jobs::Counter gate(1);
  Trace trace;
  Action last = trace.step('c');
  Action parked = [&] {
    gate.wait();
    trace.add('b');
    jobs::run(as_job(last), Priority::background);
  };
  Action sleeper = [&] {
    this_job::sleep_for(moment);
    trace.add('a');
    gate.decrement();
  };
  jobs::run(as_job(parked));
  jobs::run(as_job(sleeper));
  wait_all();
  EXPECT_EQ(trace.text(), "abc");
}

TEST_P(Waiting, SleepsLastAtLeastAsLongAsAsked) {
  on_thread_and_in_job([] {
    const Clock::time_point start = Clock::now();
    this_job::sleep_for(moment);
    EXPECT_TRUE(Clock::now() >= start + moment);
    const Clock::time_point deadline = Clock::now() + moment;
    this_job::sleep_until(deadline);
    EXPECT_TRUE(Clock::now() >= deadline);
    this_job::sleep_for(-forever);
    this_job::sleep_until(start);
  });
}

TEST_P(Waiting, SleepingJobsHoldNoThread) {
  std::atomic<int> started = 0;
  RawJobs().start_many(50, [&] {
    ++started;
    while (started < 50) {
      this_job::sleep_for(moment);
    }
  });
  EXPECT_EQ(started, 50);
}

TEST_P(Waiting, YieldGivesALessUrgentJobATurn) {
  const BusyWorkers busy;
  const Action yield_once = [] {
    bool ran = false;
    RawJobs other;
    other.start([&] { ran = true; }, Priority::low);
    this_job::yield();
    EXPECT_TRUE(ran);
  };
  yield_once();
  in_job(yield_once, Priority::high);
}

TEST_P(Waiting, YieldWithNothingElseToRunReturns) {
  int turns = 0;
  on_thread_and_in_job([&] {
    this_job::yield();
    ++turns;
  });
  EXPECT_EQ(turns, 2);
}

TEST(WaitingDeathTest, WaitAllInAJob) {
  expect_misuse(Kind::wait_misuse, {"wait_all", "host"}, [] { in_job([] { wait_all(); }); });
}

WEFT_SUITE_WITH_WORKERS(Waking, 1U, 7U);

// Without a spin the workers fall asleep after every job, so submissions keep landing on that moment.
TEST_P(Waking, NoWakeUpIsLostAroundFallingAsleep) {
  Config changed = config();
  changed.spin = std::chrono::microseconds(0);
  restart(changed);
  std::atomic<int> runs = 0;
  Action count = [&] { ++runs; };
  for (int round = 1; round <= 1000; ++round) {
    jobs::run(as_job(count), static_cast<Priority>(round % 4));
    block_until([&] { return runs == round; });
  }
  wait_all();
  EXPECT_EQ(runs, 1000);
}

TEST_P(Waking, ASleepingWorkerFiresTimers) {
  std::atomic<bool> woke = false;
  RawJobs sleeper;
  sleeper.start([&] {
    this_job::sleep_for(moment);
    woke = is_worker_thread();
  });
  block_until([&] { return woke.load(); });
  until_workers_sleep();
  EXPECT_EQ(live_stats().parked_fibers, 0U);
}

TEST(Stealing, AnIdleWorkerTakesWhatABusyOneStartedOrResumed) {
  const CheckedScheduler scheduler(2);
  jobs::Counter gate(1);
  std::atomic<int> done = 0;
  RawJobs started;
  started.start([&] {
    gate.wait();
    ++done;
  });
  until_parked(1);
  started.start([&] {
    gate.decrement();
    block_until([&] { return done == 1; });
    RawJobs child;
    child.start([&] { ++done; });
    block_until([&] { return done == 2; });
  });
  block_until([&] { return done == 2; });
  started.wait();
  EXPECT_GE(live_stats().steals, 1U);
}

WEFT_SUITE(Statistics);

TEST_P(Statistics, AnIdleSchedulerSleeps) {
  until_workers_sleep();
  const LiveStats stats = live_stats();
  EXPECT_EQ(stats.workers, GetParam());
  EXPECT_EQ(stats.fibers, 256U);
  EXPECT_LE(stats.free_fibers, stats.fibers);
  EXPECT_GE(stats.free_fibers + slot_count(), stats.fibers);
  EXPECT_EQ(stats.parked_fibers + stats.ready_fibers + stats.counters_in_use, 0U);
  EXPECT_EQ(stats.jobs_run, 0U);
}

TEST_P(Statistics, FollowJobsFromParkedToReadyToRun) {
  until_workers_sleep();
  const LiveStats before = live_stats();
  jobs::Counter gate(1);
  RawJobs waiters;
  waiters.start_many(20, [&] { gate.wait(); });
  until_parked(20);
  EXPECT_LE(live_stats().free_fibers, before.fibers - 20);
  {
    const BusyWorkers busy;
    gate.decrement();
    EXPECT_EQ(live_stats().ready_fibers, 20U);
    EXPECT_EQ(live_stats().parked_fibers, 0U);
  }
  wait_all();
  until_workers_sleep();
  const LiveStats after = live_stats();
  EXPECT_EQ(after.jobs_run - before.jobs_run, 20 + GetParam());
  EXPECT_GE(after.parks - before.parks, 20U);
  EXPECT_GE(after.wakeups - before.wakeups, GetParam());
}

}  // namespace weft::test::waiting_test
