#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory_resource>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test::fibers_test {

WEFT_SUITE(Fibers);

/// Calls `inner` with this much of the stack in use, every page of it touched.
template <std::size_t Bytes>
WEFT_NOINLINE void with_stack_in_use(const Action& inner) {
  std::array<volatile char, Bytes> frame;  // NOLINT(*-member-init): the loop writes from the top down.
  for (std::size_t end = Bytes; end > 0; end -= 1024) {
    frame.at(end - 1) = 1;
  }
  inner();
  frame.back() = frame.back();
}

constexpr std::size_t kib = 1024;

void descend(int levels, int& reached) {
  with_stack_in_use<112 * kib>([&] { ++reached; });
  if (levels > 1) {
    with_stack_in_use<8 * kib>([&] { RawJobs().start([&] { descend(levels - 1, reached); }); });
  }
}

TEST_P(Fibers, EveryJobStartsWithHalfTheStack) {
  Config changed = config();
  changed.stack_size = 256 * kib;
  restart(changed);
  int reached = 0;
  in_job([&] { descend(100, reached); });
  EXPECT_EQ(reached, 100);
}

TEST_P(Fibers, ThePoolGrows) {
  Config changed = config();
  changed.fibers = 16;
  restart(changed);
  jobs::Counter missing(100);
  RawJobs().start_many(100, [&] { meet(missing); });
  EXPECT_GE(live_stats().fibers, 99U);
}

void run_tree(int depth, std::atomic<std::size_t>& leaves) {
  if (depth == 0) {
    ++leaves;
    return;
  }
  Action subtree = [&] { run_tree(depth - 1, leaves); };
  jobs::Counter children;
  jobs::run(as_job(subtree), &children);
  jobs::run(as_job(subtree), &children);
  children.wait();
}

TEST_P(Fibers, QueuedParentsStayWithinTheInitialPool) {
  const std::size_t count = scaled(100'000);
  std::atomic<std::size_t> children = 0;
  Action child = [&] { ++children; };
  RawJobs parents;
  {
    const BusyWorkers busy;
    parents.start_many(count, [&] {
      jobs::Counter counter;
      jobs::run(as_job(child), &counter);
      counter.wait();
    });
  }
  parents.wait();
  EXPECT_EQ(children, count);
  EXPECT_EQ(live_stats().fibers, 256U);
}

TEST_P(Fibers, JobsThatWaitOnlyForTheirChildrenNeverExhaustThem) {
  Config changed = config();
  changed.fibers = changed.max_fibers = 16;
  restart(changed);
  std::atomic<std::size_t> leaves = 0;
  RawJobs().start_many(40, [&] { run_tree(8, leaves); });
  EXPECT_EQ(leaves, 40U * 256U);
  EXPECT_EQ(live_stats().fibers, 16U);
}

TEST_P(Fibers, ExhaustionIsReportedAndEndsWhenOneIsFreed) {
  Config changed = config();
  changed.fibers = changed.max_fibers = 16;
  changed.stall_timeout = std::chrono::milliseconds(20);
  restart(changed);
  jobs::Counter gate(1);
  std::atomic<int> finished = 0;
  RawJobs waiters;
  waiters.start_many(64, [&] {
    gate.wait();
    ++finished;
  });
  std::thread rescuer([&] {
    block_until([&] { return diagnostics().has(Kind::fibers_exhausted); });
    gate.decrement();
  });
  wait_all();
  rescuer.join();
  EXPECT_EQ(finished, 64);
  EXPECT_EQ(live_stats().fibers, 16U);
  shutdown();
  EXPECT_TRUE(mentions(diagnostics().claim(Kind::fibers_exhausted).at(0), {"max_fibers"}));
  diagnostics().claim(Kind::stall);  // With so short a time-out, a loaded machine may add one.
}

void overflow_a_fiber() {
  const Scheduler scheduler(with_workers(1));
  Action recurse;
  recurse = [&] { with_stack_in_use<4 * kib>(recurse); };
  in_job(recurse);
}

TEST(FibersDeathTest, AStackOverflowNamesTheJobAndTheSetting) {
  expect_death("host", overflow_a_fiber);
  expect_death("Config::stack_size", overflow_a_fiber);
}

#if WEFT_EXCEPTIONS
TEST(FibersDeathTest, RunningOutOfMemory) {
  expect_fatal(Kind::out_of_memory, {}, [] {
    const Scheduler scheduler({.workers = 0, .memory = std::pmr::null_memory_resource()});
    while (jobs::run(empty_job)) {
    }
  });
}
#endif

}  // namespace weft::test::fibers_test
