#include <array>
#include <atomic>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "support/fixture.hpp"

#if defined(__linux__)
#include <pthread.h>
#include <sched.h>
#endif

namespace weft::test::config_test {

WEFT_SUITE(Configuration);

TEST_P(Configuration, CountsWorkersAndSlots) {
  Config changed = config();
  changed.external_threads = 3;
  restart(changed);
  EXPECT_EQ(worker_count(), GetParam());
  EXPECT_EQ(slot_count(), GetParam() + 3);
  EXPECT_LT(thread_slot(), slot_count());
  EXPECT_FALSE(is_worker_thread());
}

TEST_P(Configuration, MakesTheAskedFibersAtStart) {
  Config changed = config();
  changed.fibers = 40;
  restart(changed);
  EXPECT_EQ(live_stats().fibers, 40U);
}

TEST_P(Configuration, CallsTheHooksOnceOnEachWorker) {
  struct Calls {
    std::vector<std::thread::id> starts, stops;
  };
  std::vector<Calls> by_slot(slot_count());
  Config changed = config();
  changed.on_worker_start = [&](unsigned slot) { by_slot.at(slot).starts.push_back(os_thread()); };
  changed.on_worker_stop = [&](unsigned slot) { by_slot.at(slot).stops.push_back(os_thread()); };
  restart(changed);
  stop();

  std::set<std::thread::id> threads;
  for (const Calls& calls : by_slot) {
    EXPECT_LE(calls.starts.size(), 1U);
    EXPECT_EQ(calls.starts, calls.stops);
    threads.insert(calls.starts.begin(), calls.starts.end());
  }
  EXPECT_EQ(threads.size(), GetParam());
  EXPECT_FALSE(threads.contains(os_thread()));
}

TEST_P(Configuration, TakesMemoryFromTheGivenResourceAndReturnsIt) {
  CountingMemory memory;
  Config changed = config();
  changed.memory = &memory;
  restart(changed);
  RawJobs().start_many(10'000, [] {});
  EXPECT_GT(memory.bytes(), 0U);
  stop();
  EXPECT_EQ(memory.bytes(), 0U);
}

TEST_P(Configuration, ShuffledSchedulesRunEveryJobOnce) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Config changed = config();
    changed.shuffle_seed = seed;
    restart(changed);
    std::atomic<int> children = 0;
    RawJobs().start_many(100, [&] { RawJobs().start_many(3, [&] { ++children; }); });
    EXPECT_EQ(children, 300);
  }
}

TEST(Workers, MoreThan64AllWakeAndRunAtOnce) {
  const CheckedScheduler scheduler(70);
  for (int round = 0; round < 2; ++round) {
    until_workers_sleep();
    const BusyWorkers all_running;
    EXPECT_EQ(live_stats().sleeping_workers, 0U);
  }
}

TEST(Workers, DefaultCountIsAtLeastOneAndLeavesACore) {
  const CheckedScheduler scheduler(Config{});
  EXPECT_GE(worker_count(), 1U);
  EXPECT_LT(worker_count(), std::max(std::thread::hardware_concurrency(), 2U));
}

TEST(Workers, DefaultCountFollowsAffinity) {
#if defined(__linux__)
  std::thread([] {
    cpu_set_t one_core{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one_core);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one_core), &one_core), 0);
    const CheckedScheduler scheduler(Config{});
    EXPECT_EQ(worker_count(), 1U);
  }).join();
#else
  GTEST_SKIP() << "sets the affinity with a Linux call";
#endif
}

TEST(Workers, HaveThreadNames) {
#if defined(__linux__)
  const auto thread_name = [] {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    return std::string(name.data());
  };
  const CheckedScheduler scheduler(1);
  std::string worker_name;
  in_job([&] { worker_name = thread_name(); }, Priority::background);
  EXPECT_TRUE(mentions(worker_name, {"weft"}));
  EXPECT_NE(worker_name, thread_name());
#else
  GTEST_SKIP() << "reads the name with a Linux call";
#endif
}

void expect_bad_config(const char* setting, const Config& config) {
  expect_fatal(Kind::bad_config, {setting}, [&] { const Scheduler scheduler(config); });
}

TEST(ConfigurationDeathTest, ASettingThatCannotWorkIsNamed) {
  expect_bad_config("external_threads", {.external_threads = 0});
  expect_bad_config("max_fibers", {.fibers = 0, .max_fibers = 0});
  expect_bad_config("max_fibers", {.fibers = 64, .max_fibers = 32});
  expect_bad_config("stack_size", {.stack_size = 16});
  expect_bad_config("max_background", {.workers = 2, .max_background = 0});
}

TEST(ConfigurationDeathTest, ASecondScheduler) {
  expect_misuse(Kind::bad_config, {"Scheduler"}, [] { const Scheduler second; });
}

TEST(ConfigurationDeathTest, SubmittingWithNoScheduler) {
  expect_fatal(Kind::no_scheduler, {"Scheduler"}, [] { jobs::run(empty_job); });
  expect_fatal(Kind::no_scheduler, {"Scheduler"}, [] {
    {
      const Scheduler gone(with_workers(1));
    }
    jobs::run(empty_job);
  });
}

TEST(ConfigurationDeathTest, AnEmptyHandlerBringsBackPrintingToStderr) {
  expect_death("Scheduler", [] {
    set_diagnostic_handler([](const Diagnostic&) {});
    set_diagnostic_handler({});
    jobs::run(empty_job);
  });
}

}  // namespace weft::test::config_test
