#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <thread>
#include <utility>

#include "support/handles.hpp"
#include "sync/locks.hpp"

namespace weft::test::mutex_test {

WEFT_SUITE(Mutexes);

Action locking(Mutex& mutex, Action body) {
  return [&mutex, body = std::move(body)] {
    const std::lock_guard lock(mutex);
    body();
  };
}

bool is_free(Mutex& mutex) {
  return for_a_stranger([&] { return std::unique_lock(mutex, std::try_to_lock).owns_lock(); });
}

TEST_P(Mutexes, WaitersEnterInTheOrderTheyCameWhateverTheirPriority) {
  Mutex mutex;
  Trace trace;
  Line line;
  mutex.lock();
  line.add(locking(mutex, trace.step('a')), Priority::background);
  line.add(locking(mutex, trace.step('b')), Priority::low);
  line.add(locking(mutex, trace.step('c')), Priority::high);
  line.add(locking(mutex, trace.step('d')));
  mutex.unlock();
  locking(mutex, trace.step('e'))();
  EXPECT_EQ(trace.text(), "abcde");
}

TEST_P(Mutexes, UnlockHandsItToAWaiterThatHasNotRunYet) {
  Mutex mutex;
  Line line;
  mutex.lock();
  line.add(locking(mutex, nothing));
  {
    const BusyWorkers busy;
    mutex.unlock();
    EXPECT_FALSE(is_free(mutex));
  }
  line.wait();
  EXPECT_TRUE(is_free(mutex));
}

TEST_P(Mutexes, AWaiterThatTimesOutLeavesTheOthersInOrder) {
  Mutex mutex;
  Trace trace;
  Line line;
  mutex.lock();
  line.add(locking(mutex, trace.step('a')));
  in_job([&] {
    expect_time_out([&] { return mutex.try_lock_for(moment); });
    expect_time_out([&] { return mutex.try_lock_until(Clock::now() + moment); });
    EXPECT_FALSE(mutex.try_lock_until(std::chrono::system_clock::now() + moment));
    EXPECT_FALSE(mutex.try_lock_for(-forever));
  });
  line.add([&] { trace.add(std::unique_lock(mutex, std::chrono::hours::max()).owns_lock() ? 'b' : '?'); });
  mutex.unlock();
  line.wait();
  EXPECT_EQ(trace.text(), "ab");
}

TEST(MutexOwner, IsTheJobAndNotTheThread) {
  const CheckedScheduler scheduler(0);
  Mutex mutex;
  Pause pause;
  Trace trace;
  Line line;
  line.add(locking(mutex, [&] {
    pause.here();
    trace.add('a');
  }));
  line.add(locking(mutex, trace.step('b')));
  std::thread([&] {
    pause.release();
    line.wait();
  }).join();
  EXPECT_EQ(trace.text(), "ab");
}

TEST_P(Mutexes, HeldAcrossANestedLoopFromJobsAndTheMainThreadAtOnce) {
  Mutex outer;
  Mutex inner;
  Occupancy holders;
  int items = 0;
  const Action count_item = locking(inner, [&] { ++items; });
  const Action hold = locking(outer, [&] {
    holders.enter();
    parallel_for(4, {.grain = 1}, [&](std::size_t) {
      parallel_for(4, {.grain = 1}, [&](std::size_t) { count_item(); });
      this_job::yield();
    });
    holders.leave();
  });
  RawJobs rivals;
  for (int round = 0; round < 20; ++round) {
    rivals.start_many(4, hold);
    hold();
  }
  rivals.wait();
  EXPECT_EQ(holders.peak(), 1);
  EXPECT_EQ(items, 100 * 16);
}

TEST_P(Mutexes, AWaiterRunsNothingInPlaceAndAPlainThreadHelpsOnlyWithoutWorkers) {
  Mutex mutex;
  Semaphore permits(0);
  const BusyWorkers busy;
  std::atomic<bool> locked = false;
  std::thread holder(locking(mutex, [&] {
    locked = true;
    std::this_thread::sleep_for(5 * moment);
  }));
  block_until([&] { return locked.load(); });
  const jobs::Fiber waiter = jobs::current_fiber();
  std::atomic<bool> waiting = true;
  RawJobs bystander;
  bystander.start([&] { EXPECT_TRUE(!waiting || (GetParam() == 0 && !(jobs::current_fiber() == waiter))); });
  locking(mutex, nothing)();
  holder.join();
  std::thread releaser([&] {
    std::this_thread::sleep_for(moment);
    permits.release();
  });
  permits.acquire();
  waiting = false;
  releaser.join();
}

TEST_P(Mutexes, ACancelledWaiterStillGetsItsTurn) {
  Mutex mutex;
  mutex.lock();
  Scope scope;
  scope.spawn(locking(mutex, [] { EXPECT_TRUE(this_job::cancelled()); }));
  until_parked(1);
  scope.cancel();
  this_job::sleep_for(moment);
  until_parked(1);
  mutex.unlock();
  EXPECT_EQ(scope.wait(), Outcome::cancelled);
  EXPECT_TRUE(is_free(mutex));
}

TEST_P(Mutexes, BackgroundJobsThatShareOneDoNotDeadlockOnTheirLimit) {
  Config changed = config();
  changed.max_background = 1;
  restart(changed);
  Mutex mutex;
  int count = 0;
  const Action hold_and_park = locking(mutex, [&] {
    this_job::sleep_for(std::chrono::microseconds(50));
    ++count;
  });
  RawJobs().start_many(30, hold_and_park, Priority::background);
  EXPECT_EQ(count, 30);
}

TEST_P(Mutexes, AParkUnderAGuardIsReportedAndAnUncontendedLockIsNot) {
  Mutex mutex;
  const Action guarded = [&] {
    const NoParkGuard guard("command list");
    const std::lock_guard lock(mutex);
  };
  in_job(guarded);
  EXPECT_FALSE(diagnostics().has(Kind::park_under_guard));
  mutex.lock();
  Line line;
  line.add(guarded);
  mutex.unlock();
  line.wait();
  diagnostics().expect_one(Kind::park_under_guard, {"command list"});
}

TEST(MutexHandOff, AnIdleWorkerResumesTheNextHolderWhileTheLastKeepsBusy) {
  const CheckedScheduler scheduler(2);
  Mutex mutex;
  Pause pause;
  std::atomic<bool> entered = false;
  Line line;
  line.add([&] {
    locking(mutex, pause.step())();
    block_until([&] { return entered.load(); });
  });
  line.add(locking(mutex, [&] { entered = true; }));
  pause.release();
  block_until([&] { return entered.load(); });
  line.wait();
  EXPECT_TRUE(is_free(mutex));
}

TEST(MutexLifetime, OneMayBeHeldFromBeforeASchedulerUntilAfterIt) {
  Mutex mutex("assets");
  mutex.lock();
  {
    const CheckedScheduler scheduler(1);
    in_job([&] { EXPECT_FALSE(mutex.try_lock()); });
  }
  EXPECT_FALSE(is_free(mutex));
  mutex.unlock();
  EXPECT_TRUE(is_free(mutex));
}

// Holding both across a yield builds a queue at each, in which every heir finds the other lock taken.
template <class Lock>
void lock_two_in_both_orders() {
  constexpr int job_count = 16, rounds = 10;
  Lock left, right;
  int guarded = 0;
  Scope scope;
  for (int i = 0; i < job_count; ++i) {
    scope.spawn([&, left_first = i % 2 == 0] {
      for (int round = 0; round < rounds; ++round) {
        const std::scoped_lock both(left_first ? left : right, left_first ? right : left);
        const int before = guarded;
        this_job::yield();
        guarded = before + 1;
      }
    });
  }
  scope.wait();
  EXPECT_EQ(guarded, job_count * rounds);
}

TEST_P(Mutexes, ScopedLocksInOppositeOrdersFinish) {
  lock_two_in_both_orders<Mutex>();
  lock_two_in_both_orders<SharedMutex>();
}

TEST(MutexesDeathTest, LockingTwice) {
  const Action lock_twice = [] {
    Mutex mutex("assets");
    mutex.lock();
    mutex.lock();
  };
  expect_misuse(Kind::lock_misuse, {"assets", "host"}, [&] { in_job(lock_twice); });
  expect_fatal(Kind::lock_misuse, {"assets"}, lock_twice);
}

TEST(MutexesDeathTest, UnlockingWhatOneDoesNotHold) {
  expect_misuse(Kind::lock_misuse, {"assets", "host"}, [] {
    Mutex mutex("assets");
    mutex.lock();
    in_job([&] { mutex.unlock(); });
  });
  expect_fatal(Kind::lock_misuse, {"assets"}, [] { Mutex("assets").unlock(); });
}

}  // namespace weft::test::mutex_test
