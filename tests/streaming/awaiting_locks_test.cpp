// Coroutines at events, mutexes and semaphores.
#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::awaiting_locks_test {

WEFT_SUITE(AwaitedLocks);

void until_reported(const std::string& words) {
  run_until([&] { return mentions(dump_state(), {words}); });
  until_workers_sleep();
}

Task<> await_event(const Event* event) { co_await *event; }

Task<> lock_and_call(Mutex* mutex, Action body, const Event* release = nullptr) {
  const MutexGuard guard = co_await *mutex;
  body();
  if (release != nullptr) co_await *release;
}

Task<SemaphoreGuard> take(Semaphore* semaphore, std::ptrdiff_t permits) {
  co_return co_await semaphore->async_acquire(permits);
}

TEST_P(AwaitedLocks, AnEventReleasesAllButTheCancelled) {
  Event loaded("loaded");
  const Future<void> kept = launch({.name = "a"}, await_event(&loaded)),
                     cancelled = launch({.name = "a"}, await_event(&loaded));
  until_reported("2 x job \"a\", a coroutine, waits for event \"loaded\"");
  cancelled.cancel();
  EXPECT_EQ(cancelled.wait(), Outcome::cancelled);
  loaded.set();
  EXPECT_EQ(kept.wait(), Outcome::done);
  EXPECT_EQ(launch(await_event(&loaded)).wait(), Outcome::done);
}

TEST_P(AwaitedLocks, AMutexIsHeldAcrossAwaitsAndHandedOnInOrder) {
  Mutex mutex("cache");
  Event release;
  Trace trace;
  launch_detached({.name = "holder"}, lock_and_call(&mutex, trace.step('a'), &release));
  until_reported("waits for an unnamed event");
  for (const char letter : {'b', 'c', 'd', 'e'}) {
    const std::string name(1, letter);
    if (letter % 2 == 0) {
      schedule({.name = name}, [&, letter] {
        const std::lock_guard lock(mutex);
        trace.add(letter);
      });
    } else {
      launch_detached({.name = name}, lock_and_call(&mutex, trace.step(letter)));
    }
    until_reported('"' + name + (letter % 2 == 0 ? "\"" : "\", a coroutine,") +
                   " waits for mutex \"cache\", held by job \"holder\"");
  }
  const Future<void> cancelled = launch(lock_and_call(&mutex, must_not_run));
  cancelled.cancel();
  EXPECT_EQ(cancelled.wait(), Outcome::cancelled);
  release.set();
  wait_all();
  EXPECT_EQ(trace.text(), "abcde");
}

Task<> hold_then_go_on(Mutex* mutex, const Event* release, Trace* trace) {
  MutexGuard guard = co_await *mutex;
  co_await *release;
  trace->add('h');
  guard.unlock();
  co_await resume_on(Priority::background);
  trace->add('z');
}

TEST(AwaitedMutex, ItsHolderIsLentAPriorityUntilItLetsGo) {
  const CheckedScheduler scheduler(0);
  Mutex mutex;
  Event release;
  Trace trace;
  launch_detached({.priority = Priority::background}, hold_then_go_on(&mutex, &release, &trace));
  until_reported("waits for an unnamed event");
  release.set();
  schedule({.priority = Priority::low}, trace.step('l'));
  schedule({.priority = Priority::high}, [&] {
    const std::lock_guard lock(mutex);
    trace.add('u');
  });
  wait_all();
  EXPECT_EQ(trace.text(), "hulz");
}

TEST_P(AwaitedLocks, ALargeRequestIsNotOvertakenAndLetsOthersThroughWhenItLeaves) {
  Semaphore budget(10, "budget");
  SemaphoreGuard held = launch(take(&budget, 6)).get();
  const Future<SemaphoreGuard> large = launch({.name = "large"}, take(&budget, 8));
  until_reported("waits for semaphore \"budget\", of which it needs 8 permits and 4 are free");
  EXPECT_FALSE(budget.try_acquire());
  const JobHandle small = schedule([&] { budget.acquire(3); });
  until_reported("needs 3 permits");
  large.cancel();
  EXPECT_EQ(large.wait(), Outcome::cancelled);
  EXPECT_TRUE(runs(small));
  EXPECT_EQ(held.permits(), 6);
  held = {};
  EXPECT_FALSE(budget.try_acquire(8));
  EXPECT_TRUE(budget.try_acquire(7));
}

TEST(ExploredSemaphore, ARequestThatTimesOutLetsOthersThrough) {
  expect_always([] {
    Semaphore budget(2);
    bool has_all = true;
    together([&] { has_all = budget.try_acquire_for(moment, 3); }, [&] { budget.acquire(2); });
    return !has_all && !budget.try_acquire();
  });
}

Task<> use_both(Mutex* mutex, Semaphore* budget, int* count) {
  const SemaphoreGuard permits = co_await budget->async_acquire(2);
  const MutexGuard guard = co_await *mutex;
  const int before = *count;
  co_await resume_on(Priority::normal);
  *count = before + 1;
}

Task<> use_in_branches(Mutex* mutex, Semaphore* budget, int* count) {
  co_await when_all(use_both(mutex, budget, count), use_both(mutex, budget, count),
                    use_both(mutex, budget, count));
}

TEST(ExploredAwaits, ACancellationAtAnyMomentLeavesNoLockOrPermitTaken) {
  expect_always([] {
    Mutex mutex;
    Semaphore budget(5);
    int count = 0;
    const Future<void> kept = launch(use_in_branches(&mutex, &budget, &count));
    const Future<void> cancelled = launch(use_in_branches(&mutex, &budget, &count));
    schedule([&] {
      const std::lock_guard lock(mutex);
      cancelled.cancel();
    });
    wait_all();
    return count >= (cancelled.outcome() == Outcome::done ? 6 : 3) && budget.try_acquire(5) &&
           !budget.try_acquire() && std::unique_lock(mutex, std::try_to_lock).owns_lock();
  });
}

Task<> lock_both(Mutex* first, Mutex* second) {
  const MutexGuard outer = co_await *first;
  const MutexGuard inner = co_await *second;
}

TEST(ExploredAwaits, ADeadlockOfACoroutineAndAJobIsACycle) {
  expect_finding(
      {"Deadlock, in a cycle of 2", "\"script\", a coroutine, waits for mutex \"b\", held by job \"update\"",
       "\"update\" waits for mutex \"a\", held by job \"script\""},
      [] {
        Mutex a("a"), b("b");
        launch_detached({.name = "script"}, lock_both(&a, &b));
        schedule({.name = "update"}, [&] { const std::lock_guard outer(b), inner(a); });
        wait_all();
        return true;
      });
}

TEST(AwaitedLockMisuse, LockingTwiceOrAskingForLessThanNothing) {
  expect_misuse(Kind::lock_misuse, {"\"script\" locks mutex \"a\" twice"}, [] {
    Mutex a("a");
    launch({.name = "script"}, lock_both(&a, &a)).wait();
  });
  expect_misuse(Kind::counter_misuse, {"\"budget\" for -1 permits"},
                [] { Semaphore(1, "budget").acquire(-1); });
}

}  // namespace weft::test::awaiting_locks_test
