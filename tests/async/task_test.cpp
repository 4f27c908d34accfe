// Coroutines. Every awaited handle or future has a name, as g++ 12 mishandles temporaries in a co_await.
#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>

#include "async/tasks.hpp"
#include "support/handles.hpp"

namespace weft::test::task_test {

using namespace tasks;

static_assert(std::is_move_constructible_v<Task<>> && !std::is_copy_constructible_v<Task<>>);

WEFT_SUITE(Tasks);

TEST_P(Tasks, PassValuesToTheirAwaiterAndToTheFutureOfTheirLaunch) {
  on_thread_and_in_job([] { EXPECT_EQ(*launch(boxed_sum(3, 4)).get(), 7); });
}

TEST_P(Tasks, AreLazyAndOneThatNeverStartsIsDestroyed) {
  const BusyWorkers busy;
  bool dropped = false;
  bool skipped = false;
  {
    const Task<> task = after(async(nothing), &unreached, slow_to_destroy(dropped));
  }
  const Future<void> future = launch(after(async(nothing), &unreached, slow_to_destroy(skipped)));
  future.handle().cancel();
  EXPECT_TRUE(is_skipped(future.handle(), Outcome::cancelled));
  EXPECT_TRUE(dropped && skipped);
}

Task<> hold([[maybe_unused]] std::shared_ptr<void> parameter) { co_await delay(moment); }

TEST_P(Tasks, TheFrameIsDestroyedBeforeTheWaitReturns) {
  bool destroyed = false;
  const Future<void> future = launch(hold(slow_to_destroy(destroyed)));
  EXPECT_TRUE(future.wait_for(forever) == Outcome::done && destroyed);
}

Task<int> await_each_kind(Future<int> future, JobHandle job, jobs::Counter* counter, Trace* trace) {
  const int value = co_await future;
  trace->add('f');
  const Outcome outcome = co_await job;
  trace->add(outcome == Outcome::failed ? 'h' : '?');
  co_await *counter;
  trace->add(counter->value() == 0 ? 'c' : '?');
  co_return value;
}

TEST_P(Tasks, AwaitFuturesHandlesAndCountersWithoutAFiber) {
  Promise<int> promise;
  const Future<int> future = promise.get_future();
  Gate gate;
  jobs::Counter counter(1);
  Trace trace;
  const Future<int> task = launch(await_each_kind(future, gate.handle(), &counter, &trace));
  const auto expect_suspended_after = [&](const char* steps) {
    run_until([&] { return trace.text() == steps; });
    EXPECT_TRUE(stays_pending(task.handle()));
    until_workers_sleep();
    EXPECT_TRUE(trace.text() == steps && live_stats().parked_fibers == 0);
  };
  expect_suspended_after("");
  promise.set_value(7);
  expect_suspended_after("f");
  gate.fail("only an outcome to its awaiter");
  expect_suspended_after("fh");
  counter.decrement();
  EXPECT_EQ(task.get(), 7);
  EXPECT_EQ(launch(await_each_kind(future, gate.handle(), &counter, &trace)).get(), 7);
  EXPECT_EQ(trace.text(), "fhcfhc");
}

Task<> await_short_lived_counters(int* rounds) {
  for (; *rounds < 1000; ++*rounds) {
    const auto counter = std::make_unique<jobs::Counter>();
    jobs::run(empty_job, counter.get());
    co_await *counter;
    const JobHandle job = schedule(nothing);
    co_await job;
  }
}

TEST_P(Tasks, ResumeOnceThoughTheSignalRacesTheSuspension) {
  int rounds = 0;
  launch_detached(await_short_lived_counters(&rounds));
  wait_all();
  EXPECT_EQ(rounds, 1000);
}

Task<> timed_delay() {
  const Clock::time_point start = Clock::now();
  co_await delay(moment);
  EXPECT_TRUE(Clock::now() >= start + moment);
  co_await delay(-forever);
  this_job::sleep_for(moment);  // A coroutine may also wait as any job does.
}

Task<> delay_until_cancelled(jobs::Counter* starting) {
  starting->decrement();
  co_await delay(forever);
  must_not_run();
}

TEST_P(Tasks, ADelayLastsUnlessCancelled) {
  EXPECT_TRUE(runs(launch(timed_delay()).handle()));
  jobs::Counter starting(2);
  const JobHandle by_handle = launch(delay_until_cancelled(&starting)).handle();
  const JobHandle by_shutdown = launch(delay_until_cancelled(&starting)).handle();
  starting.wait();
  by_handle.cancel();
  EXPECT_TRUE(runs(by_handle, Outcome::cancelled));
  shutdown(Shutdown::cancel);
  EXPECT_TRUE(runs(by_shutdown, Outcome::cancelled));
}

TEST_P(Tasks, ALaunchIsOneJobThatKeepsItsNameAndDeclarationsUntilItReturns) {
  Tracked<int> mesh("mesh", 0);
  const Action write = [&] {
    EXPECT_STREQ(this_job::name(), "stream");
    mesh.write() = 7;
  };
  Promise<void> loaded;
  launch_detached({.name = "stream", .writes = mesh}, after(loaded.get_future(), &write));
  const JobHandle reader = schedule({.reads = mesh}, [&] { EXPECT_EQ(mesh.read(), 7); });
  EXPECT_TRUE(stays_pending(reader));
  std::thread([&] { loaded.set_value(); }).join();
  EXPECT_TRUE(runs(reader));
}

/// Calls `check` at once, and after each kind of suspension.
Task<> check_across_suspensions(const Action* check) {
  (*check)();
  co_await delay(moment);
  (*check)();
  const JobHandle job = schedule({.priority = Priority::normal}, nothing);
  co_await job;
  (*check)();
}

Task<> move_to_queue_and_back(ThreadQueue* queue, const Action* first, const Action* there,
                              const Action* back) {
  co_await check_across_suspensions(first);
  co_await resume_on(*queue);
  co_await check_across_suspensions(there);
  co_await resume_on(Priority::background);
  co_await check_across_suspensions(back);
}

TEST_P(Tasks, ResumeAtThePlaceOfTheirLastResumeOnOrLaunch) {
  ThreadQueue queue("main");
  const jobs::Fiber own_stack = jobs::current_fiber();
  const Action on_queue = [&] { EXPECT_TRUE(jobs::current_fiber() == own_stack); };
  const Action on_worker = [] { EXPECT_TRUE(is_worker_thread() || worker_count() == 0); };
  EXPECT_TRUE(runs(launch(move_to_queue_and_back(&queue, &no_body, &on_queue, &on_worker)).handle()));
  EXPECT_TRUE(runs(launch({.thread = &queue}, check_across_suspensions(&on_queue)).handle()));
}

TEST(TaskPriorities, FollowTheLastResumeOnOrLaunch) {
  const CheckedScheduler scheduler(0);
  ThreadQueue queue("main");
  const Action high = expecting_priority(Priority::high);
  const Action background = expecting_priority(Priority::background);
  launch({.priority = Priority::high}, move_to_queue_and_back(&queue, &high, &no_body, &background)).wait();
}

TEST_P(Tasks, OneWhoseQueueIsDestroyedEndsCancelled) {
  auto queue = std::make_unique<ThreadQueue>("render");
  Promise<void> loaded;
  bool destroyed = false;
  const Future<void> task =
      launch({.thread = queue.get()}, after(loaded.get_future(), &unreached, slow_to_destroy(destroyed)));
  EXPECT_EQ(queue->pump(), 1U);
  queue.reset();
  loaded.set_value();
  EXPECT_TRUE(ends(task.handle(), Outcome::cancelled) && destroyed);
}

Task<> through_a_caller(Task<> inner) {
  co_await std::move(inner);
  must_not_run();
}

// With exceptions the await throws and nothing catches it, so both builds end alike.
TEST_P(Tasks, AwaitingAFutureWithNoValueEndsThemWithItsOutcomeAndDestroysTheirLocals) {
  for (const Outcome outcome : {Outcome::failed, Outcome::cancelled}) {
    Promise<void> promise;
    bool destroyed = false;
    const Future<void> task =
        launch(through_a_caller(after(promise.get_future(), &unreached, slow_to_destroy(destroyed))));
    EXPECT_TRUE(stays_pending(task.handle()));
    if (outcome == Outcome::failed) {
      promise.fail("no such file");
    }
    promise = Promise<void>();
    wait_all();
    EXPECT_TRUE(task.outcome() == outcome && destroyed);
    EXPECT_TRUE(outcome == Outcome::cancelled || mentions(task.handle().error(), {"no such file"}));
  }
}

TEST_P(Tasks, ShutdownEndsOneThatHangsOnAnUnsetPromise) {
  restart_impatient();
  Promise<void> unset;
  bool destroyed = false;
  const Future<void> task = launch(after(unset.get_future(), &unreached, slow_to_destroy(destroyed)));
  shutdown();
  expect_to_have_given_up();
  EXPECT_TRUE(task.outcome() == Outcome::cancelled && destroyed);
  EXPECT_EQ(launch(call(&unreached)).wait(), Outcome::cancelled);
}

TEST_P(Tasks, TheFailureOfADetachedOneIsLost) {
  const Action fails = failing("bad header");
  launch_detached({.name = "decode"}, call(&fails));
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"decode", "bad header"});
}

#if WEFT_EXCEPTIONS
Task<std::string> catch_from(Task<> inner) {
  std::string caught = "nothing thrown";
  try {
    co_await std::move(inner);
  } catch (const Cancelled&) {
    caught = "Cancelled";
  } catch (const Failure& failure) {
    caught = std::string("Failure: ") + failure.what();
  } catch (const std::out_of_range& exception) {
    caught = exception.what();
  }
  co_await delay(moment);
  co_return caught;
}

TEST_P(Tasks, AnAwaitThrowsAsGetDoesAndMayBeCaught) {
  const Action thrower = [] { throw std::out_of_range("no such bone"); };
  const auto caught = [](Task<> task) { return launch(catch_from(std::move(task))).get(); };
  EXPECT_EQ(caught(call(&thrower)), "no such bone");
  EXPECT_EQ(caught(after(async(thrower), &unreached)), "no such bone");
  EXPECT_EQ(caught(after(Future<void>(), &unreached)), "Cancelled");
  EXPECT_TRUE(mentions(caught(after(async(failing("oops")), &unreached)), {"Failure", "oops"}));

  EXPECT_EQ(thrown_by<std::out_of_range>([&] { launch(call(&thrower)).get(); }), "no such bone");
  launch_detached({.name = "retarget"}, call(&thrower));
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"retarget", "no such bone"});
}

// Relaxed, so that only the exception's own count orders the handler before its end. ThreadSanitizer judges.
TEST_P(Tasks, AnExceptionMayEndOnAnotherThreadThanItsHandler) {
  Future<void> last = async([] { throw std::out_of_range("no such bone"); });
  wait_all();
  std::atomic<bool> is_handled = false;
  std::thread handler([&, own = last]() mutable {
    EXPECT_EQ(thrown_by<std::out_of_range>([&] { Future<void>(std::move(own)).get(); }), "no such bone");
    is_handled.store(true, std::memory_order_relaxed);
  });
  while (!is_handled.load(std::memory_order_relaxed)) std::this_thread::yield();
  last = {};
  handler.join();
}
#endif

}  // namespace weft::test::task_test
