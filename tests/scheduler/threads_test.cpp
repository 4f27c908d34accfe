#include <atomic>
#include <bit>
#include <cstdint>
#include <set>
#include <thread>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::threads_test {

WEFT_SUITE(Threads);

Config with_spare_slots(unsigned workers, unsigned other_threads) {
  Config config = with_workers(workers);
  config.external_threads = 1 + other_threads;
  return config;
}

TEST_P(Threads, AnyMaySubmitAndWaitWithoutRegistering) {
  std::atomic<int> runs = 0;
  std::vector<std::thread> threads(5);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      EXPECT_FALSE(is_worker_thread());
      for (int round = 0; round < 50; ++round) {
        RawJobs().start_many(10, [&] { ++runs; });
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  EXPECT_EQ(runs, 2500);
}

TEST_P(Threads, ThoseAliveTogetherHaveDifferentSlots) {
  std::vector<std::atomic<int>> users(slot_count());
  std::atomic<unsigned> arrived = 0;
  const Condition all_arrived = [&] { return arrived == slot_count(); };
  const Action use_slot = [&] {
    ++users.at(thread_slot());
    ++arrived;
    block_until(all_arrived);
  };
  RawJobs on_workers;
  on_workers.start_many(worker_count(), use_slot);
  std::vector<std::thread> threads(slot_count() - worker_count() - 1);
  for (std::thread& thread : threads) {
    thread = std::thread(use_slot);
  }
  use_slot();
  for (std::thread& thread : threads) {
    thread.join();
  }
  for (const std::atomic<int>& count : users) {
    EXPECT_EQ(count, 1);
  }
}

TEST_P(Threads, OneThatExitsReturnsItsSlotAndItsJobsStillRun) {
  restart(with_spare_slots(GetParam(), 1));
  std::atomic<int> runs = 0;
  RawJobs orphans;
  {
    const BusyWorkers busy;
    for (int round = 0; round < 10; ++round) {
      std::thread([&] {
        EXPECT_LT(thread_slot(), slot_count());
        orphans.start_many(100, [&] { ++runs; });
      }).join();
    }
  }
  run_until([&] { return runs == 1000; });
}

TEST_P(Threads, ExternalThreadGivesItsSlotBack) {
  restart(with_spare_slots(GetParam(), 1));
  std::thread([] {
    unsigned slot = 0;
    {
      const ExternalThread registered;
      slot = thread_slot();
    }
    std::thread([slot] { EXPECT_EQ(thread_slot(), slot); }).join();
  }).join();
}

TEST_P(Threads, OneMayOutliveASchedulerAndUseTheNext) {
  std::atomic<int> stage = 0;
  std::thread survivor([&] {
    for (const int start : {0, 2}) {
      block_until([&] { return stage == start; });
      RawJobs().start([] {});
      EXPECT_LT(thread_slot(), slot_count());
      ++stage;
    }
    block_until([&] { return stage == 4; });
  });
  block_until([&] { return stage == 1; });
  restart(with_spare_slots(0, 1));
  ++stage;
  block_until([&] { return stage == 3; });
  stop();
  ++stage;
  survivor.join();
}

TEST(ThreadWithoutASlot, SubmitsAndWaitsButRunsNothing) {
  const CheckedScheduler scheduler(with_spare_slots(1, 0));
  std::atomic<int> on_worker = 0;
  std::thread([&] { RawJobs().start_many(500, [&] { on_worker += is_worker_thread() ? 1 : 0; }); }).join();
  EXPECT_EQ(on_worker, 500);
}

void expect_no_slot(unsigned workers, const Action& on_other_thread) {
  expect_fatal(Kind::no_thread_slot, {"external_threads"}, [&] {
    const Scheduler scheduler(with_spare_slots(workers, 0));
    std::thread(on_other_thread).join();
  });
}

TEST(ThreadsDeathTest, NeedingASlotWhenNoneIsFree) {
  expect_no_slot(1, [] { EXPECT_LT(thread_slot(), slot_count()); });
  expect_no_slot(1, [] { PerThread<int>().local() = 1; });
  expect_no_slot(0, [] { RawJobs().start([] {}); });
}

WEFT_SUITE(PerThreadValues);

TEST_P(PerThreadValues, EachSlotHasOneOnItsOwnCacheLine) {
  PerThread<char> values;
  EXPECT_EQ(values.size(), slot_count());
  EXPECT_EQ(&values.local(), &values[thread_slot()]);
  std::set<std::uintptr_t> lines;
  for (const char& value : values) {
    EXPECT_EQ(value, 0);
    lines.insert(std::bit_cast<std::uintptr_t>(&value) / 64);
  }
  EXPECT_EQ(lines.size(), slot_count());
}

TEST_P(PerThreadValues, AreMadeFromTheirSlotAndNeedNotMove) {
  PerThread<std::atomic<unsigned>> values([](unsigned slot) { return std::atomic<unsigned>(slot * 10); });
  for (unsigned slot = 0; slot < slot_count(); ++slot) {
    EXPECT_EQ(values[slot], slot * 10);
  }
}

TEST_P(PerThreadValues, LocalIsThisThreadsAlone) {
  PerThread<int> counts;
  RawJobs().start_many(200, [&] {
    ++counts.local();
    this_job::yield();
    ++counts.local();
  });
  int total = 0;
  for (const int count : counts) {
    total += count;
  }
  EXPECT_EQ(total, 400);
}

}  // namespace weft::test::threads_test
