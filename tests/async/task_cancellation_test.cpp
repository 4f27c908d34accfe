// Cancelling coroutines. Every awaited handle or future has a name, for g++ 12.
#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "async/tasks.hpp"
#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::task_cancellation_test {

using namespace tasks;

WEFT_SUITE(CancelledTasks);

struct Watched {
  jobs::Counter arriving{1};
  bool destroyed = false;
};

template <class Awaitable>
Task<> stop_at(Awaitable* awaitable, Watched* watched) {
  const auto local = slow_to_destroy(watched->destroyed);
  watched->arriving.decrement();
  co_await *awaitable;
  must_not_run();
}

Task<> sleep_for_ever() {
  co_await delay(forever);
  must_not_run();
}

/// Has `cancel` end a coroutine at each kind of await, on things that it did not start.
void cancel_at_each_await(const std::function<void(const std::vector<JobHandle>&)>& cancel) {
  Promise<void> promise;
  Future<void> future = promise.get_future();
  JobHandle job = schedule({.after = future}, nothing);
  jobs::Counter counter(1);
  auto time = delay(forever);
  Task<> task = sleep_for_ever();
  auto both = when_all(sleep_for_ever(), after(future, &unreached));
  std::vector<Watched> watched(6);
  const std::vector<JobHandle> handles{
      launch(stop_at(&future, watched.data())).handle(), launch(stop_at(&job, &watched[1])).handle(),
      launch(stop_at(&counter, &watched[2])).handle(),   launch(stop_at(&time, &watched[3])).handle(),
      launch(stop_at(&task, &watched[4])).handle(),      launch(stop_at(&both, &watched[5])).handle()};
  for (Watched& each : watched) each.arriving.wait();
  cancel(handles);
  for (std::size_t i = 0; i < handles.size(); ++i) {
    EXPECT_TRUE(runs(handles[i], Outcome::cancelled) && watched[i].destroyed) << i;
  }
}

TEST_P(CancelledTasks, EndAtEachKindOfAwaitByTheirHandle) {
  cancel_at_each_await([](const std::vector<JobHandle>& handles) {
    for (const JobHandle& handle : handles) handle.cancel();
  });
}

TEST_P(CancelledTasks, EndAtEachKindOfAwaitByShutdown) {
  cancel_at_each_await([&](const std::vector<JobHandle>&) { shutdown(Shutdown::cancel); });
}

template <class Awaitable>
Task<> spin_on(std::function<Awaitable()> make, Pause* pause) {
  pause->here();
  for (;;) {
    decltype(auto) awaitable = make();
#if WEFT_EXCEPTIONS
    try {
      co_await awaitable;
    } catch (...) {
    }
#else
    co_await awaitable;
#endif
    must_not_run();
  }
}

TEST_P(CancelledTasks, EndAtTheNextAwaitThoughThatIsReadyOrInATryBlock) {
  const auto check = [](auto make) {
    Pause pause;
    const JobHandle task = launch(spin_on(std::function(make), &pause)).handle();
    pause.until_reached();
    task.cancel();
    pause.release();
    EXPECT_TRUE(runs(task, Outcome::cancelled));
  };
  Future<void> ready = async(nothing);
  ready.wait();
  jobs::Counter zero;
  ThreadQueue never_pumped("idle");
  check([&] { return ready; });
  check([] { return JobHandle(); });
  check([&]() -> jobs::Counter& { return zero; });
  check([] { return delay(-forever); });
  check([] { return call(&unreached); });
  check([] { return when_all(std::vector<Task<>>()); });
  check([] { return resume_on(Priority::high); });
  check([&] { return resume_on(never_pumped); });
}

using Start = std::function<JobHandle()>;

Task<> await_what_it_starts(Start start, Watched* watched) {
  const auto local = slow_to_destroy(watched->destroyed);
  const JobHandle work = start();
  watched->arriving.decrement();
  co_await work;
  must_not_run();
}

using Wrap = std::function<JobHandle(const Future<void>& own, const Future<void>& foreign)>;

std::vector<Wrap> ways_to_await() {
  using Void = Future<void>;
  return {
      [](const Void& own, const Void&) { return own.handle(); },
      [](const Void& own, const Void&) { return own.then(must_not_run).then(must_not_run).handle(); },
      [](const Void& own, const Void& foreign) { return combine(foreign, own); },
      [](const Void& own, const Void& foreign) { return when_all(own, foreign).then([](auto) {}).handle(); },
      [](const Void& own, const Void& foreign) { return when_any(std::vector{foreign, own}).handle(); }};
}

TEST_P(CancelledTasks, CancelTheirOwnPromiseAndWaitForItButLeaveOthersAlone) {
  for (const Wrap& wrap : ways_to_await()) {
    Promise<void> foreign;
    std::unique_ptr<Promise<void>> own;
    Watched watched;
    const Start start = [&] {
      own = std::make_unique<Promise<void>>();
      return wrap(own->get_future(), foreign.get_future());
    };
    const JobHandle task = launch(await_what_it_starts(start, &watched)).handle();
    watched.arriving.wait();
    task.cancel();
    run_until([&] { return own->cancelled(); });
    EXPECT_TRUE(stays_pending(task) && !watched.destroyed);
    own->set_value();
    EXPECT_TRUE(runs(task, Outcome::cancelled) && watched.destroyed && !foreign.cancelled());
  }
}

TEST_P(CancelledTasks, WaitForTheirOwnRunningJobTaskOrUnwrappedFuture) {
  using Run = std::function<JobHandle(const Action*)>;
  for (const Run& run :
       std::vector<Run>{[](const Action* body) { return schedule(*body); },
                        [](const Action* body) { return launch(call(body)).handle(); },
                        [](const Action* body) {
                          return async(nothing).then([body] { return async(*body); }).handle();
                        }}) {
    Watched watched;
    jobs::Counter starting(1);
    Pause pause;
    const Action body = [&] {
      starting.decrement();
      await_cancellation();
      pause.here();
    };
    const JobHandle task = launch(await_what_it_starts([&] { return run(&body); }, &watched)).handle();
    starting.wait();
    task.cancel();
    pause.until_reached();
    EXPECT_TRUE(stays_pending(task) && !watched.destroyed);
    pause.release();
    EXPECT_TRUE(runs(task, Outcome::cancelled) && watched.destroyed);
  }
}

TEST_P(CancelledTasks, DoNotWaitForTheirOwnJobThatCanNoLongerRun) {
  Gate foreign;
  JobHandle own;
  Watched watched;
  const Start start = [&] { return own = schedule({.after = foreign.handle()}, must_not_run); };
  const JobHandle task = launch(await_what_it_starts(start, &watched)).handle();
  watched.arriving.wait();
  task.cancel();
  EXPECT_TRUE(runs(task, Outcome::cancelled));
  foreign.open();
  EXPECT_TRUE(is_skipped(own, Outcome::cancelled));
}

TEST(CancelledTasksAtOneAddress, DoNotTakeAnEarlierTasksWorkForTheirOwn) {
  const CheckedScheduler scheduler(0);
  std::unique_ptr<Promise<void>> promise;
  const Action make = [&] { promise = std::make_unique<Promise<void>>(); };
  launch(call(&make)).wait();
  Watched watched;
  Future<void> future = promise->get_future();
  const JobHandle task = launch(stop_at(&future, &watched)).handle();
  watched.arriving.wait();
  task.cancel();
  EXPECT_TRUE(runs(task, Outcome::cancelled) && !promise->cancelled());
}

Task<> await_local_counter(Action* body) {
  jobs::Counter counter;
  jobs::run(as_job(*body), &counter);
  co_await counter;
  must_not_run();
}

TEST_P(CancelledTasks, WaitForACounterThatIsTheirLocal) {
  Pause pause;
  Action body = pause.step();
  const JobHandle task = launch(await_local_counter(&body)).handle();
  pause.until_reached();
  task.cancel();
  EXPECT_TRUE(stays_pending(task));
  pause.release();
  EXPECT_TRUE(runs(task, Outcome::cancelled));
}

TEST_P(CancelledTasks, ShutdownLetsTheirOwnPromiseBeSetFirst) {
  std::unique_ptr<Promise<void>> own;
  Watched watched;
  const Start start = [&] {
    own = std::make_unique<Promise<void>>();
    return own->get_future().then(must_not_run).handle();
  };
  const JobHandle task = launch(await_what_it_starts(start, &watched)).handle();
  watched.arriving.wait();
  std::thread disk([&] {
    block_until([&] { return own->cancelled(); });
    std::this_thread::sleep_for(moment);
    EXPECT_FALSE(task.is_finished());
    own->set_value();
  });
  shutdown(Shutdown::cancel);
  disk.join();
  EXPECT_TRUE(runs(task, Outcome::cancelled) && watched.destroyed);
}

TEST_P(CancelledTasks, ShutdownGivesUpOnTheirOwnPromiseAtAStandstill) {
  restart_impatient();
  std::unique_ptr<Promise<void>> own;
  Watched watched;
  const Start start = [&] { return (own = std::make_unique<Promise<void>>())->get_future().handle(); };
  const JobHandle task = launch(await_what_it_starts(start, &watched)).handle();
  watched.arriving.wait();
  shutdown(Shutdown::cancel);
  expect_to_have_given_up();
  EXPECT_TRUE(runs(task, Outcome::cancelled) && watched.destroyed);
}

Task<int> flush(Future<int> written) {
  co_await delay(moment);
  const auto [a, b] = co_await when_all(number(1), number(2));
  co_return a + b + co_await written;
}

Task<> save(Future<int> written, Watched* watched, int* saved) {
  Task<int> flushing = flush(written);
  watched->arriving.decrement();
  *saved = co_await shielded(std::move(flushing));
  *saved += co_await shielded(written);
  co_await shielded(delay(moment));
  ++*saved;
  co_await sleep_for_ever();
}

TEST_P(CancelledTasks, FinishShieldedAwaitsAndEndAtTheNextOther) {
  Promise<int> written;
  Watched watched;
  int saved = 0;
  const JobHandle task = launch(save(written.get_future(), &watched, &saved)).handle();
  watched.arriving.wait();
  task.cancel();
  EXPECT_TRUE(stays_pending(task));
  written.set_value(10);
  EXPECT_TRUE(runs(task, Outcome::cancelled));
  EXPECT_EQ(saved, 24);
}

Task<> lend_a_local(Future<void> foreign, std::atomic<int>* users, bool* overlapped) {
  const std::shared_ptr<void> local(nullptr, [=](void*) { *overlapped = *users != 0; });
  const Action use = [users] {
    ++*users;
    this_job::yield();
    --*users;
  };
  co_await delay(moment);
  const Future<void> chain = async(use).then(use).then([&use] { return async(use); });
  const Future<void> other = launch(call(&use));
  const JobHandle all = combine(chain, other, foreign.then(use));
  co_await all;
}

TEST(CancelledTasksExplored, NeverEndWhileTheirOwnWorkRuns) {
  expect_always(
      [] {
        Promise<void> foreign;
        std::atomic<int> users = 0;
        bool overlapped = false;
        const Future<void> task = launch(lend_a_local(foreign.get_future(), &users, &overlapped));
        const JobHandle canceller = schedule([&] {
          this_job::sleep_for(moment);
          this_job::yield();
          task.handle().cancel();
        });
        const bool is_cancelled = task.wait() == Outcome::cancelled && !foreign.cancelled();
        foreign.set_value();
        wait_all();
        return is_cancelled && !overlapped;
      },
      300);
}

}  // namespace weft::test::task_cancellation_test
