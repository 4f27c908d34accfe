#include <atomic>
#include <thread>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::shutdown_test {

WEFT_SUITE(ShuttingDown);

TEST_P(ShuttingDown, TheDestructorDrainsQueuedParkedAndSleepingJobs) {
  std::atomic<int> finished = 0;
  jobs::Counter gate(1);
  Action count = [&] { ++finished; };
  Action parked = [&] {
    gate.wait();
    ++finished;
  };
  Action sleeper = [&] {
    this_job::sleep_for(5 * moment);
    gate.decrement();
  };
  for (int i = 0; i < 100; ++i) {
    jobs::run(as_job(count), static_cast<Priority>(i % 4));
  }
  jobs::run(as_job(parked));
  jobs::run(as_job(sleeper));
  stop();
  EXPECT_EQ(finished, 101);
}

TEST_P(ShuttingDown, RefusesRawJobsAfterwards) {
  shutdown();
  shutdown(Shutdown::cancel);
  Action never = [] { ADD_FAILURE() << "ran after the shutdown"; };
  const std::vector<jobs::Job> burst(3, as_job(never));
  jobs::Counter counter;
  EXPECT_FALSE(jobs::run(as_job(never), &counter));
  EXPECT_FALSE(jobs::run(burst, &counter));
  EXPECT_EQ(counter.value(), 0);
  wait_all();
}

TEST_P(ShuttingDown, ReleasedAndRunningJobsMayStartMore) {
  jobs::Counter gate(1);
  Trace trace;
  Action child = trace.step('c');
  Action parent = [&] {
    gate.wait();
    trace.add('p');
    EXPECT_TRUE(jobs::run(as_job(child)));
  };
  jobs::run(as_job(parent));
  std::thread outsider([&] {
    block_until([] { return !jobs::run(empty_job); });
    gate.decrement();
  });
  shutdown();
  outsider.join();
  EXPECT_EQ(trace.text(), "pc");
}

TEST_P(ShuttingDown, EveryAcceptedJobRunsThoughSubmissionsRaceIt) {
  for (int round = 0; round < 10; ++round) {
    restart(config());
    std::atomic<int> accepted = 0;
    std::atomic<int> runs = 0;
    Action count = [&] { ++runs; };
    std::thread outsider([&] {
      while (accepted < 20'000 && jobs::run(as_job(count))) {
        ++accepted;
      }
    });
    block_until([&] { return accepted > round; });
    shutdown(round % 2 == 0 ? Shutdown::drain : Shutdown::cancel);
    outsider.join();
    EXPECT_EQ(runs, accepted);
  }
}

TEST_P(ShuttingDown, CancelSparesRawJobs) {
  std::atomic<int> undisturbed = 0;
  RawJobs sleepers;
  sleepers.start_many(20, [&] {
    const Clock::time_point deadline = Clock::now() + moment;
    this_job::sleep_until(deadline);
    undisturbed += Clock::now() >= deadline && !this_job::cancelled() ? 1 : 0;
  });
  shutdown(Shutdown::cancel);
  EXPECT_EQ(undisturbed, 20);
}

TEST_P(ShuttingDown, CancelReachesScopes) {
  Scope scope;
  scope.spawn([] {
    this_job::sleep_for(forever);
    EXPECT_TRUE(this_job::cancelled());
  });
  until_parked(1);
  shutdown(Shutdown::cancel);
  EXPECT_EQ(scope.wait(), Outcome::cancelled);
}

TEST_P(ShuttingDown, AfterwardsLoopsAndJoinsRunSeriallyAndScopesAreCancelled) {
  shutdown();
  const std::thread::id caller = os_thread();
  int calls = 0;
  const Action count = [&] { calls += os_thread() == caller ? 1 : 0; };
  parallel_for(1000, [&](std::size_t) { count(); });
  join(count, count);
  Scope scope;
  scope.spawn(count);
  EXPECT_EQ(scope.wait(), Outcome::cancelled);
  EXPECT_EQ(calls, 1002);
}

}  // namespace weft::test::shutdown_test
