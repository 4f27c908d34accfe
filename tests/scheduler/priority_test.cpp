#include <atomic>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test::priority_test {

TEST(Priorities, ALoneThreadTakesTheMostUrgentFirst) {
  const CheckedScheduler scheduler(0);
  Trace trace;
  RawJobs started;
  started.start(trace.step('l'), Priority::low);
  started.start(trace.step('h'), Priority::high);
  started.start(trace.step('b'), Priority::background);
  started.start(trace.step('n'), Priority::normal);
  wait_all();
  EXPECT_EQ(trace.text(), "hnlb");
}

TEST(Priorities, WorkTakesItsSubmittersUnlessToldOtherwise) {
  const CheckedScheduler scheduler(0);
  const auto expect_children_get = [](Priority priority) {
    RawJobs children;
    children.start([] {});
    EXPECT_EQ(queued(priority), 1U);
    children.wait();
    children.start([] {}, Priority::low);
    EXPECT_EQ(queued(Priority::low), 1U);
  };
  expect_children_get(Priority::normal);
  for (const Priority priority : {Priority::high, Priority::normal, Priority::low, Priority::background}) {
    in_job([&] { expect_children_get(priority); }, priority);
  }
}

TEST(Priorities, BackgroundRulesDoNotApplyWithoutWorkers) {
  const CheckedScheduler scheduler(0);
  std::thread::id runner;
  in_job([&] { runner = os_thread(); }, Priority::background);
  EXPECT_EQ(runner, os_thread());
}

WEFT_SUITE_WITH_WORKERS(Background, 1U, 7U);

TEST_P(Background, NeverRunsOnAPlainThread) {
  const Action check = [] {
    EXPECT_TRUE(is_worker_thread());
    this_job::yield();
    EXPECT_TRUE(is_worker_thread());
  };
  RawJobs started;
  {
    const BusyWorkers busy;
    started.start_many(200, check, Priority::background);
    EXPECT_FALSE(jobs::assist_one());
    this_job::yield();
    EXPECT_EQ(queued(Priority::background), 200U);
  }
  started.wait();
}

TEST_P(Background, IsNeverRunInPlaceByAMoreUrgentJob) {
  RawJobs().start_many(50, [] {
    const jobs::Fiber parent = jobs::current_fiber();
    RawJobs().start([&] { EXPECT_FALSE(jobs::current_fiber() == parent); }, Priority::background);
  });
}

TEST_P(Background, AParkedJobGivesUpItsTurnAndNeedsOneToResume) {
  Config changed = config();
  changed.max_background = 1;
  restart(changed);
  Occupancy running;
  const Action work = [&] {
    running.enter();
    std::this_thread::yield();
    running.leave();
  };
  jobs::Counter missing(50);
  const Action park_between_work = [&] {
    work();
    meet(missing);
    work();
    RawJobs().start_many(2, work);
    work();
  };
  RawJobs started;
  started.start_many(50, park_between_work, Priority::background);
  wait_all();  // Which lends nothing.
  EXPECT_EQ(running.peak(), 1);
}

/// Expects that background jobs which never wait take exactly `limit` workers, and that others still run.
void expect_background_limit(const Config& config, int limit) {
  const CheckedScheduler scheduler(config);
  Occupancy running;
  std::atomic<bool> released = false;
  const Action hog = [&] {
    running.enter();
    block_until([&] { return released.load(); });
    running.leave();
  };
  RawJobs started;
  started.start_many(20, hog, Priority::background);
  block_until([&] { return running.peak() >= limit; });
  block_until([&] { return live_stats().sleeping_workers == worker_count() - static_cast<unsigned>(limit); });
  started.start([&] { released = true; }, Priority::low);
  block_until([&] { return released.load(); });
  wait_all();  // Which lends nothing.
  EXPECT_EQ(running.peak(), limit);
}

TEST(BackgroundLimit, LeavesOneWorkerByDefault) { expect_background_limit(with_workers(4), 3); }

TEST(BackgroundLimit, FollowsTheSetting) {
  Config config = with_workers(7);
  config.max_background = 2;
  expect_background_limit(config, 2);
}

}  // namespace weft::test::priority_test
