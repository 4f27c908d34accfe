#include <algorithm>
#include <chrono>
#include <cstddef>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "memory/heap.hpp"
#include "support/fixture.hpp"

namespace weft::test::scheduler_memory_test {

WEFT_SUITE(WarmScheduler);

TEST_P(WarmScheduler, SubmittingAndWaitingAllocateNothing) {
  const std::vector<jobs::Job> burst(8192, empty_job);
  Action parent = [] {
    jobs::Counter* child = jobs::allocate_counter();
    jobs::run(empty_job, child);
    child->wait();
    jobs::free_counter(child);
  };
  expect_no_allocation_once_warm([&](std::size_t size) {
    jobs::Counter counter;
    jobs::run(std::span(burst).first(size), &counter);
    for (std::size_t i = 0; i < size; ++i) {
      jobs::run(as_job(parent), static_cast<Priority>(i % 3), &counter);
    }
    counter.wait();
  });
}

TEST_P(WarmScheduler, ParkingYieldingAndSleepingAllocateNothing) {
  jobs::Counter missing;
  Action parker = [&] {
    meet(missing);
    this_job::yield();
    this_job::sleep_for(std::chrono::microseconds(200));
  };
  expect_no_allocation_once_warm([&](std::size_t size) {
    const std::size_t count = std::min<std::size_t>(size / 4, 128);
    jobs::Counter counter;
    missing.add(static_cast<int>(count));
    for (std::size_t i = 0; i < count; ++i) {
      jobs::run(as_job(parker), &counter);
    }
    counter.wait();
  });
}

TEST(SchedulerMemory, AQueuedJobCostsUnder160Bytes) {
  constexpr std::size_t count = scaled(1'000'000);
  const MeteredScheduler scheduler;
  for (std::size_t i = 0; i < count; ++i) {
    jobs::run(empty_job);
  }
  EXPECT_GT(scheduler.bytes(), 0U);
  EXPECT_LT(scheduler.bytes(), 160 * count);
}

std::size_t resident_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmRSS:") {
  }
  std::size_t kib = 0;
  status >> kib;
  return kib;
}

TEST(SchedulerMemory, AnIdleDefaultSchedulerAddsUnder8MbResident) {
  const std::size_t before = resident_kib();
  if (before == 0 || sanitized || emulated) {
    GTEST_SKIP() << "needs Linux's /proc, and no sanitizer or emulator with memory of its own";
  }
  const CheckedScheduler scheduler(Config{});
  until_workers_sleep();
  EXPECT_LT(resident_kib(), before + 8000);
}

}  // namespace weft::test::scheduler_memory_test
