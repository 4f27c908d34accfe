// ConditionVariable, Semaphore and Event, with their waiters in a known place.
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "support/handles.hpp"
#include "sync/locks.hpp"

namespace weft::test::signals_test {

WEFT_SUITE(Signals);

TEST_P(Signals, AConditionWaiterGivesUpTheMutexAndWakesHoldingIt) {
  Mutex mutex;
  ConditionVariable changed("changed");
  int tickets = 0;
  std::atomic<int> served = 0;
  Line line;
  for (int i = 0; i < 4; ++i) {
    line.add([&] {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return tickets > 0; });
      --tickets;
      EXPECT_FALSE(for_a_stranger([&] { return mutex.try_lock(); }));
      ++served;
    });
  }
  changed.notify_all();  // With no ticket, each goes back to waiting.
  this_job::sleep_for(moment);
  {
    const std::lock_guard lock(mutex);
    tickets = 1;
    changed.notify_one();
  }
  run_until([&] { return served == 1; });
  {
    const std::lock_guard lock(mutex);
    tickets = 3;
  }
  changed.notify_all();
  line.wait();
  EXPECT_EQ(tickets, 0);
}

TEST_P(Signals, TimedConditionWaitsSayWhyTheyEnded) {
  Mutex mutex;
  ConditionVariable changed;
  bool ready = false;
  const Condition is_ready = [&] { return ready; };
  on_thread_and_in_job([&] {
    std::unique_lock lock(mutex);
    changed.notify_one();  // Nobody is waiting, so it is not kept.
    expect_time_out([&] { return changed.wait_for(lock, moment) == std::cv_status::no_timeout; });
    expect_time_out(
        [&] { return changed.wait_until(lock, Clock::now() + moment) == std::cv_status::no_timeout; });
    expect_time_out([&] { return changed.wait_for(lock, moment, is_ready); });
    expect_time_out([&] { return changed.wait_until(lock, Clock::now() + moment, is_ready); });
    EXPECT_FALSE(for_a_stranger([&] { return mutex.try_lock(); }));
  });
  Line line;
  line.add([&] {
    std::unique_lock lock(mutex);
    EXPECT_TRUE(changed.wait_for(lock, forever) == std::cv_status::no_timeout);
    EXPECT_TRUE(changed.wait_for(lock, -forever, is_ready));
  });
  const std::lock_guard lock(mutex);
  ready = true;
  changed.notify_one();
}

static_assert(Semaphore::max() >= 1'000'000);

TEST_P(Signals, ASemaphoreCountsItsPermits) {
  on_thread_and_in_job([] {
    Semaphore permits(2, "uploads");
    permits.acquire();
    EXPECT_TRUE(permits.try_acquire() && !permits.try_acquire());
    permits.release(0);
    expect_time_out([&] { return permits.try_acquire_for(moment); });
    expect_time_out([&] { return permits.try_acquire_until(Clock::now() + moment); });
    permits.release(2);
    EXPECT_TRUE(permits.try_acquire_for(forever) && permits.try_acquire_for(-forever) &&
                !permits.try_acquire());
  });
}

TEST_P(Signals, AReleaseAdmitsAsManyWaitersAsItHasPermitsAndKeepsTheRest) {
  Semaphore permits(0);
  std::atomic<int> admitted = 0;
  Line line;
  for (int i = 0; i < 5; ++i) {
    line.add([&] {
      permits.acquire();
      ++admitted;
    });
  }
  permits.release(3);
  run_until([&] { return admitted == 3; });
  until_parked(2);
  permits.release(3);
  line.wait();
  EXPECT_TRUE(permits.try_acquire() && !permits.try_acquire());
}

TEST_P(Signals, ACancelledJobKeepsWaitingAndStrandsNoPermit) {
  Semaphore permits(0);
  Event event;
  Scope scope;
  scope.spawn([&] {
    permits.acquire();
    permits.release();
  });
  scope.spawn([&] {
    EXPECT_TRUE(permits.try_acquire_for(forever));
    permits.release();
  });
  scope.spawn([&] { EXPECT_TRUE(event.wait_for(forever)); });
  until_parked(3);
  scope.cancel();
  this_job::sleep_for(moment);
  until_parked(3);
  permits.release();
  event.set();
  scope.wait();
  EXPECT_TRUE(permits.try_acquire() && !permits.try_acquire());
}

TEST_P(Signals, AnEventStaysSetUntilReset) {
  on_thread_and_in_job([] {
    Event loaded("loaded");
    EXPECT_FALSE(loaded.is_set());
    loaded.set();
    loaded.set();
    loaded.wait();
    EXPECT_TRUE(loaded.wait_for(-forever) && loaded.is_set());
    loaded.reset();
    EXPECT_FALSE(loaded.is_set());
    expect_time_out([&] { return loaded.wait_for(moment); });
  });
}

TEST_P(Signals, AnEventReleasesEveryWaiterThoughItIsResetAtOnce) {
  Event event;
  RawJobs waiters;
  waiters.start_many(20, [&] { event.wait(); });
  waiters.start([&] { EXPECT_TRUE(event.wait_for(forever)); });
  until_parked(21);
  const BusyWorkers busy;
  event.set();
  event.reset();
  waiters.wait();
}

}  // namespace weft::test::signals_test
