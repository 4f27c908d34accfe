#if defined(__linux__)
#include <sched.h>
#endif

#include <atomic>
#include <chrono>
#include <memory>
#include <numeric>
#include <thread>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::blocking_test {

using namespace std::chrono_literals;

WEFT_SUITE(Blocking);

Config with_pool(unsigned workers, unsigned threads, std::chrono::milliseconds keep_alive = forever) {
  Config config = with_workers(workers);
  config.blocking_threads = threads;
  config.blocking_keep_alive = keep_alive;
  return config;
}

#if defined(__linux__) && !defined(WEFT_POSIX)
TEST_P(Blocking, ThePoolDoesNotPreemptTheWorkers) {
  EXPECT_EQ(blocking([] { return sched_getscheduler(0); }).get(), SCHED_BATCH);
}
#endif

TEST_P(Blocking, ACallIsAJobOnAThreadOfItsOwn) {
  Tracked<int> data("data");
  const std::thread::id caller = os_thread();
  schedule({.writes = data}, [&] { data.write() = 6; });
  Future<std::unique_ptr<int>> result = blocking({.name = "read", .reads = data}, [&] {
    EXPECT_TRUE(!is_worker_thread() && os_thread() != caller);
    EXPECT_STREQ(this_job::name(), "read");
    return std::make_unique<int>(data.read() + 1);
  });
  EXPECT_EQ(*std::move(result).get(), 7);
  EXPECT_TRUE(runs(blocking(failing("no such file")).handle(), Outcome::failed, {"no such file"}));
}

TEST_P(Blocking, ThePoolGrowsToItsBoundKeepsNoWorkerOrSlotAndShrinks) {
  constexpr unsigned threads = 12;  // More than there are external slots.
  restart(with_pool(GetParam(), threads, 1ms));
  EXPECT_EQ(live_stats().blocking_threads, 0U);
  for (int round = 0; round < 2; ++round) {
    std::atomic<bool> released = false;
    Occupancy inside;
    for (unsigned call = 0; call < 5 * threads; ++call) {
      blocking([&] {
        schedule(nothing);
        inside.enter();
        block_until([&] { return released.load(); });
        inside.leave();
      });
    }
    block_until([&] { return inside.peak() == threads; });
    EXPECT_TRUE(runs(schedule(nothing)));
    std::thread([] { EXPECT_LT(thread_slot(), slot_count()); }).join();
    EXPECT_TRUE(mentions(dump_state(), {"48 blocking calls", "12 threads busy"}));
    released = true;
    wait_all();
    EXPECT_EQ(inside.peak(), threads);
    block_until([] { return live_stats().blocking_threads == 0; });
  }
}

TEST_P(Blocking, AnIdleThreadIsUsedAgain) {
  restart(with_pool(GetParam(), 1));
  const std::thread::id first = blocking(os_thread).get();
  for (int call = 0; call < 200; ++call) EXPECT_EQ(blocking(os_thread).get(), first);
}

TEST_P(Blocking, QueuedCallsGoByPriorityAndACancelledOneNeedsNoThread) {
  restart(with_pool(GetParam(), 1));
  std::atomic<int> stage = 0;
  blocking([&] { stage = 1, block_until([&] { return stage == 2; }); });
  block_until([&] { return stage == 1; });
  Trace trace;
  Gate gate;
  blocking({.priority = Priority::background}, trace.step('b'));
  blocking({.priority = Priority::high}, trace.step('a'));
  const Future<void> queued = blocking(must_not_run), held = blocking({.after = gate.handle()}, must_not_run);
  queued.cancel();
  held.cancel();
  gate.open();
  EXPECT_TRUE(is_skipped(queued.handle(), Outcome::cancelled) &&
              is_skipped(held.handle(), Outcome::cancelled));
  stage = 2;
  wait_all();
  EXPECT_EQ(trace.text(), "ab");
}

TEST_P(Blocking, ACallMayUseTheRestOfWeft) {
  const Future<int> sum = blocking([] {
    PerThread<int> counts;
    parallel_for(1000, [&](std::size_t) { ++counts.local(); });
    int total = async([] { return 1; }).get();
    this_job::sleep_for(moment);
    for (const int count : counts) total += count;
    return total;
  });
  EXPECT_EQ(sum.get(), 1001);
}

TEST_P(Blocking, MoreCallsThanSlotsMayAskForOneOrWaitForAnotherCall) {
  PerThread<int> counts;
  for (int call = 0; call < 100; ++call) {
    blocking([&] { ++counts.local(), std::this_thread::sleep_for(moment / 4); });
    blocking([&] { blocking([&] { ++counts.local(); }).wait(); });
  }
  wait_all();
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0), 200);
}

TEST_P(Blocking, ALongCallIsNoStallAndShutdownWaitsForIt) {
  restart(with_stall_timeout(GetParam(), 10ms));
  std::atomic<bool> begun = false;
  const Future<void> read = blocking([&] {
    begun = true, std::this_thread::sleep_for(100ms);
    EXPECT_FALSE(diagnostics().has(Kind::stall));
  });
  block_until([&] { return begun.load(); });
  const Future<void> waiter = async([read] { read.wait(); });
  block_until([&] { return read.is_ready(); });
  shutdown();
  diagnostics().claim(Kind::stall);  // With so short a time-out, a loaded machine may add one.
  restart(config());
  const Future<void> unfinished = blocking([] { std::this_thread::sleep_for(moment); });
  shutdown();
  EXPECT_EQ(unfinished.outcome(), Outcome::done);
  EXPECT_EQ(blocking(must_not_run).outcome(), Outcome::cancelled);
}

TEST(ExploredBlocking, NoCallIsOverlookedAsThreadsComeAndGo) {
  expect_always([] {
    int sum = 0;
    for (const auto pause : {0ms, 1ms, 2000ms, 3000ms}) {
      const Future<int> first = blocking([] { return 1; }), second = blocking([] { return 2; });
      sum += first.get() + second.get();
      this_job::sleep_for(pause);
    }
    return sum == 12;
  });
}

TEST(ExploredBlocking, ADeadlockInOneIsExplained) {
  expect_finding({"\"read\", a blocking call", "event \"never\""}, [] {
    const Event never("never");
    return blocking({.name = "read"}, [&] { never.wait(); }).wait() == Outcome::done;
  });
}

TEST(BlockingMisuse, AThreadQueueOrNoThreads) {
  expect_misuse(Kind::bad_argument, {"\"read\"", "ThreadQueue"}, [] {
    ThreadQueue queue("main");
    blocking({.name = "read", .thread = &queue}, nothing);
  });
  expect_fatal(Kind::bad_config, {"blocking_threads"}, [] { const Scheduler scheduler(with_pool(1, 0)); });
}

}  // namespace weft::test::blocking_test
