#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::counter_test {

WEFT_SUITE(Counters);

void decrement(void* counter) { static_cast<jobs::Counter*>(counter)->decrement(); }

TEST_P(Counters, AddAndDecrement) {
  EXPECT_EQ(jobs::Counter().value(), 0);
  jobs::Counter counter(2);
  counter.add();
  counter.add(std::int64_t{1} << 33);
  EXPECT_EQ(counter.value(), (std::int64_t{1} << 33) + 3);
  counter.decrement(std::int64_t{1} << 33);
  counter.decrement();
  EXPECT_EQ(counter.value(), 2);
}

TEST_P(Counters, AWaitWhoseTargetIsMetReturns) {
  on_thread_and_in_job([] {
    jobs::Counter counter(3);
    counter.wait(3);
    counter.wait(4);
    EXPECT_EQ(counter.value(), 3);
  });
}

TEST_P(Counters, EachWaiterIsReleasedAtItsOwnTarget) {
  jobs::Counter counter(4);
  Trace trace;
  RawJobs waiters;
  for (const int target : {1, 3, 0, 2}) {
    waiters.start([&, target] {
      counter.wait(target);
      trace.add(static_cast<char>('0' + target));
    });
  }
  for (std::size_t parked = 4; parked > 0; --parked) {
    run_until([&] { return trace.text().size() == 4 - parked; });
    until_parked(parked);
    counter.decrement();
  }
  waiters.wait();
  EXPECT_EQ(trace.text(), "3210");
}

TEST_P(Counters, ABriefDipReleasesTheWaiters) {
  jobs::Counter counter(3);
  RawJobs waiters;
  waiters.start([&] { counter.wait(2); });
  waiters.start([&] { counter.wait(); });
  until_parked(2);
  counter.decrement(3);
  counter.add(5);
  waiters.wait();
  EXPECT_EQ(counter.value(), 5);
}

TEST_P(Counters, AWaitForSomeJobsIsNotTrappedByTheOthers) {
  on_thread_and_in_job([] {
    jobs::Counter gate(1);
    jobs::Counter unfinished;
    Action held = [&] { gate.wait(); };
    jobs::run(as_job(held), &unfinished);
    jobs::run(empty_job, &unfinished);
    jobs::run(as_job(held), &unfinished);
    unfinished.wait(2);
    EXPECT_EQ(unfinished.value(), 2);
    gate.decrement();
    unfinished.wait();
  });
}

TEST_P(Counters, JobsAndThreadsWaitOnTheSameOne) {
  jobs::Counter gate(1);
  int message = 0;
  const Action listen = [&] {
    gate.wait();
    EXPECT_EQ(message, 42);
  };
  RawJobs listeners;
  listeners.start_many(3, listen);
  until_parked(3);
  std::thread first(listen);
  std::thread second(listen);
  message = 42;
  gate.decrement();
  first.join();
  second.join();
}

TEST_P(Counters, TenThousandJobsParkOnOneAndAllFinish) {
  const std::size_t count = scaled(10'000);
  jobs::Counter gate(1);
  std::atomic<std::size_t> finished = 0;
  RawJobs waiters;
  waiters.start_many(count, [&] {
    gate.wait();
    ++finished;
  });
  until_parked(count);
  EXPECT_EQ(finished, 0U);
  gate.decrement();
  waiters.wait();
  EXPECT_EQ(finished, count);
}

// On the heap, so that the sanitizers see a finisher that touches the counter after releasing its waiter.
TEST_P(Counters, MayBeDestroyedStraightAfterTheWait) {
  const std::size_t rounds = GetParam() == 1 ? scaled_if_emulated(500'000) : scaled(20'000);
  on_thread_and_in_job([rounds] {
    for (std::size_t round = 0; round < rounds; ++round) {
      const auto counter = std::make_unique<jobs::Counter>();
      if (round % 8 == 0) {
        counter->add();
        jobs::run({.function = decrement, .argument = counter.get()});
      } else {
        jobs::run(empty_job, counter.get());
      }
      counter->wait();
      ASSERT_EQ(counter->value(), 0);
    }
  });
}

TEST_P(Counters, OnZeroFiresOnce) {
  jobs::Counter counter(2);
  jobs::Counter calls_left(5);
  counter.on_zero(decrement, &calls_left);
  counter.decrement();
  wait_all();
  EXPECT_EQ(calls_left.value(), 5);
  for (int round = 0; round < 2; ++round) {
    counter.decrement();
    wait_all();
    EXPECT_EQ(calls_left.value(), 4);
    counter.add();
  }
}

TEST_P(Counters, OnZeroOfAZeroCounterQueuesAJobNow) {
  const BusyWorkers busy;
  jobs::Counter zero;
  jobs::Counter called(1);
  zero.on_zero(decrement, &called, Priority::low);
  EXPECT_EQ(called.value(), 1);
  EXPECT_EQ(queued(Priority::low), 1U);
  called.wait();
}

TEST_P(Counters, OnZeroMayFreeTheCounter) {
  const unsigned before = live_stats().counters_in_use;
  for (int round = 0; round < 500; ++round) {
    jobs::Counter* counter = jobs::allocate_counter(1);
    counter->on_zero([](void* self) { jobs::free_counter(static_cast<jobs::Counter*>(self)); }, counter);
    jobs::run(empty_job, counter);
    counter->decrement();
  }
  wait_all();
  EXPECT_EQ(live_stats().counters_in_use, before);
}

TEST_P(Counters, ThePoolGrows) {
  Config changed = config();
  changed.counters = 4;
  restart(changed);
  std::set<jobs::Counter*> counters;
  for (int value = 0; value < 1000; ++value) {
    jobs::Counter* counter = jobs::allocate_counter(value);
    EXPECT_EQ(counter->value(), value);
    counter->decrement(value);
    counters.insert(counter);
  }
  EXPECT_EQ(counters.size(), 1000U);
  EXPECT_EQ(live_stats().counters_in_use, 1000U);
  for (jobs::Counter* counter : counters) {
    jobs::free_counter(counter);
  }
  EXPECT_EQ(live_stats().counters_in_use, 0U);
}

TEST(CountersDeathTest, BelowZero) {
  expect_misuse(Kind::counter_misuse, {}, [] { jobs::Counter(2).decrement(3); });
  expect_misuse(Kind::counter_misuse, {"host"}, [] { in_job([] { jobs::Counter().decrement(); }); });
}

}  // namespace weft::test::counter_test
