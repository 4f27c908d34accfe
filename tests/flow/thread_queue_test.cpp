#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <thread>

#include "support/handles.hpp"

namespace weft::test::thread_queue_test {

WEFT_SUITE(ThreadQueues);

TEST_P(ThreadQueues, PumpRunsWhatWasReadyOnEntryInTheOrderItBecameReady) {
  ThreadQueue queue("main");
  Trace trace;
  Gate gate;
  schedule({.thread = &queue}, trace.step('a'));
  schedule({.thread = &queue}, [&] {
    trace.add('b');
    schedule({.thread = &queue}, trace.step('d'));
  });
  schedule({.after = gate.handle(), .thread = &queue}, trace.step('f'));
  schedule({.thread = &queue}, trace.step('c'));
  EXPECT_EQ(trace.text(), "");
  EXPECT_EQ(queue.pump(), 3U);
  EXPECT_EQ(queue.pump(), 1U);
  EXPECT_EQ(queue.pump(), 0U);
  schedule({.thread = &queue}, trace.step('e'));
  gate.open();
  wait_all();
  EXPECT_EQ(trace.text(), "abcdef");
}

TEST_P(ThreadQueues, JobsRunOneAtATimeOnTheThreadsOwnStackThoughTheyWait) {
  ThreadQueue queue("main");
  const std::thread::id owner = os_thread();
  const jobs::Fiber own_stack = jobs::current_fiber();
  Trace trace;
  const Action waits = [&] {
    trace.add('(');
    this_job::sleep_for(moment);
    this_job::yield();
    schedule([] { this_job::sleep_for(moment); }).wait();
    EXPECT_TRUE(os_thread() == owner && jobs::current_fiber() == own_stack);
    trace.add(')');
  };
  RawJobs().start_many(3, [&] { EXPECT_TRUE(runs(schedule({.thread = &queue}, waits))); });
  EXPECT_EQ(trace.text(), "()()()");
}

TEST_P(ThreadQueues, TheirJobsChildrenAndSuccessorsAreOrdinary) {
  ThreadQueue queue("main");
  JobHandle child;
  const JobHandle parent = schedule({.thread = &queue}, [&] { child = schedule(nothing); });
  const JobHandle successor = schedule({.after = parent}, nothing);
  EXPECT_EQ(queue.pump(), 1U);
  EXPECT_EQ(combine(child, successor).wait_for(forever), Outcome::done);  // A timed wait does not pump.
}

TEST_P(ThreadQueues, NeverRunInTimedWaitsLoopsJoinsOrLockWaits) {
  ThreadQueue queue("main");
  Mutex mutex;
  Pause holding;
  RawJobs holder;
  holder.start([&] {
    mutex.lock();
    holding.here();
    this_job::sleep_for(moment);
    mutex.unlock();
  });
  holding.until_reached();

  const JobHandle job = schedule({.thread = &queue}, nothing);
  const Action untimed_wait = [] { RawJobs().start([] { this_job::yield(); }); };
  EXPECT_TRUE(stays_pending(job));
  this_job::sleep_for(moment);
  parallel_for(20, {.grain = 1}, [&](std::size_t) { untimed_wait(); });
  join(untimed_wait, untimed_wait);
  holding.release();
  mutex.lock();
  mutex.unlock();
  EXPECT_FALSE(job.ran());
  EXPECT_EQ(queue.pump(), 1U);
}

// Without a spin the owner falls asleep between jobs, so they keep arriving at that moment.
TEST_P(ThreadQueues, EachWakesItsOwnSleepingThread) {
  Config changed = config();
  changed.spin = std::chrono::microseconds(0);
  restart(changed);
  ThreadQueue main_queue("main");
  std::atomic<ThreadQueue*> render_queue = nullptr;
  jobs::Counter running(1);
  std::thread render([&] {
    ThreadQueue queue("render");
    render_queue = &queue;
    running.wait();
  });
  block_until([&] { return render_queue != nullptr; });
  int count = 0;
  const auto count_on = [&](std::thread::id thread) -> Action {
    return [&count, thread] { count += os_thread() == thread ? 1 : 0; };
  };
  JobHandle last;
  for (int round = 0; round < 200; ++round) {
    last = schedule({.after = last, .thread = render_queue}, count_on(render.get_id()));
    last = schedule({.after = last, .thread = &main_queue}, count_on(os_thread()));
  }
  EXPECT_TRUE(runs(last));
  running.decrement();
  render.join();
  EXPECT_EQ(count, 400);
}

TEST_P(ThreadQueues, TheirJobsFailAndAreCancelledLikeAnyOther) {
  ThreadQueue queue("main");
  const JobHandle cancelled = schedule({.thread = &queue}, must_not_run);
  const JobHandle failed = schedule({.thread = &queue}, failing("device lost"));
  cancelled.cancel();
  EXPECT_TRUE(
      is_skipped(schedule({.after = failed, .thread = &queue}, must_not_run), Outcome::failed, {"lost"}));
  EXPECT_TRUE(is_skipped(cancelled, Outcome::cancelled));
}

TEST_P(ThreadQueues, TheDestructorCancelsWhatItHoldsAndWhatComesLater) {
  Gate gate;
  auto queue = std::make_unique<ThreadQueue>("render");
  const JobHandle held = schedule({.thread = queue.get()}, must_not_run);
  const JobHandle dependent = schedule({.after = held}, must_not_run);
  const JobHandle later = schedule({.after = gate.handle(), .thread = queue.get()}, must_not_run);
  queue.reset();
  EXPECT_TRUE(is_skipped(held, Outcome::cancelled) && is_skipped(dependent, Outcome::cancelled));
  EXPECT_TRUE(stays_pending(later));
  gate.open();
  EXPECT_TRUE(is_skipped(later, Outcome::cancelled));
}

TEST_P(ThreadQueues, MayBeDestroyedWhileAJobBecomesReady) {
  for (int round = 0; round < 500; ++round) {
    auto queue = std::make_unique<ThreadQueue>("render");
    const JobHandle job = schedule({.after = schedule(nothing), .thread = queue.get()}, must_not_run);
    queue.reset();
    ASSERT_TRUE(is_skipped(job, Outcome::cancelled));
  }
}

}  // namespace weft::test::thread_queue_test
