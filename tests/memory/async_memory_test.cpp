#include <algorithm>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <utility>

#include "memory/heap.hpp"
#include "support/handles.hpp"

namespace weft::test::async_memory_test {

WEFT_SUITE(WarmWaiting);

TEST_P(WarmWaiting, AChainOfContinuationsAllocatesNothing) {
  expect_no_allocation_once_warm([](std::size_t size) {
    Promise<std::size_t> start;
    Future<std::size_t> last = start.get_future();
    for (std::size_t i = 0; i < size; ++i) {
      last = std::move(last).then([](std::size_t count) { return count + 1; });
    }
    start.set_value(0);
    EXPECT_EQ(last.get(), size);
  });
}

/// Its leaves all meet, so the peak demand for frames does not depend on the schedule.
Task<std::size_t> count_by_halves(std::size_t count, jobs::Counter* missing) {
  if (count == 1) {
    missing->decrement();
    co_await *missing;
    co_return 1;
  }
  const auto [left, right] =
      co_await when_all(count_by_halves(count / 2, missing), count_by_halves(count - (count / 2), missing));
  co_return left + right;
}

TEST_P(WarmWaiting, CoroutinesAllocateNothing) {
  expect_no_allocation_once_warm([](std::size_t size) {
    jobs::Counter missing(static_cast<int>(size));
    EXPECT_EQ(launch(count_by_halves(size, &missing)).get(), size);
  });
}

TEST_P(WarmWaiting, ContendedLocksAllocateNothing) {
  Mutex mutex;
  SharedMutex shared;
  ConditionVariable changed;
  Semaphore permits(1);
  Event go;
  std::size_t missing = 0;
  Action contender = [&] {
    go.wait_for(forever);
    permits.acquire();
    shared.lock();
    this_job::yield();
    shared.unlock();
    permits.release();
    shared.lock_shared();
    shared.unlock_shared();
    std::unique_lock lock(mutex);
    --missing;
    changed.notify_all();
    changed.wait(lock, [&] { return missing == 0; });
  };
  expect_no_allocation_once_warm([&](std::size_t size) {
    const std::size_t count = std::min<std::size_t>(size / 8, 64);
    missing = count;
    go.reset();
    jobs::Counter counter;
    for (std::size_t i = 0; i < count; ++i) {
      jobs::run(as_job(contender), &counter);
    }
    this_job::sleep_for(std::chrono::microseconds(100));
    go.set();
    counter.wait();
    EXPECT_EQ(missing, 0U);
  });
}

Task<> suspend_on(const Future<void>* future, std::size_t* suspended) {
  ++*suspended;
  co_await *future;
  --*suspended;
}

TEST(CoroutineMemory, ASuspendedOneHoldsNoFiberAndUnder850Bytes) {
  constexpr std::size_t count = 100'000;  // With fewer, the pools' fixed cost would count.
  const MeteredScheduler scheduler;
  Promise<void> promise;
  const Future<void> future = promise.get_future();
  std::size_t suspended = 0;
  for (std::size_t i = 0; i < count; ++i) {
    launch_detached(suspend_on(&future, &suspended));
  }
  run_until([&] { return suspended == count; });
  EXPECT_LT(scheduler.bytes(), 850 * count);
  EXPECT_EQ(live_stats().parked_fibers, 0U);
  EXPECT_EQ(live_stats().fibers, 256U);
  promise.set_value();
  wait_all();
  EXPECT_EQ(suspended, 0U);
}

}  // namespace weft::test::async_memory_test
