#include <chrono>
#include <cstddef>
#include <optional>
#include <thread>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::render_thread_test {

using namespace std::chrono_literals;

WEFT_SUITE(RenderThread);

TEST_P(RenderThread, TheMostUrgentJobRunsFirstEvenIfItComesLate) {
  ThreadQueue queue("render");
  Trace trace;
  const auto add = [&](Priority priority, const Action& job) {
    schedule({.priority = priority, .thread = &queue}, job);
  };
  add(Priority::background, trace.step('f'));
  add(Priority::low, trace.step('d'));
  add(Priority::normal, [&] {
    trace.add('b');
    add(Priority::high, trace.step('c'));
    add(Priority::background, trace.step('g'));
  });
  add(Priority::low, trace.step('e'));
  add(Priority::high, trace.step('a'));
  EXPECT_EQ(queue.pump(), 6U);
  EXPECT_EQ(trace.text(), "abcdef");
  EXPECT_EQ(queue.pump(), 1U);
}

Task<> poll_for_ever(ThreadQueue* queue) {
  for (;;) co_await resume_on(*queue);
}

TEST_P(RenderThread, AnUrgentJobThatQueuesItselfAgainCannotKeepThePump) {
  ThreadQueue queue("render");
  const JobHandle upload = schedule({.priority = Priority::low, .thread = &queue}, nothing);
  const Future<void> poller = launch({.priority = Priority::high, .thread = &queue}, poll_for_ever(&queue));
  EXPECT_EQ(queue.pump(), 4U);
  EXPECT_TRUE(upload.is_finished());
  poller.cancel();
  EXPECT_EQ(poller.wait(), Outcome::cancelled);
}

TEST_P(RenderThread, APriorityThatIsSetOrLentMovesAQueuedJob) {
  ThreadQueue queue("render", {.runs_in_waits = false});
  Trace trace;
  const auto add = [&](Priority priority, char letter) {
    return schedule({.priority = priority, .thread = &queue}, trace.step(letter));
  };
  const JobHandle lowered = add(Priority::high, 'd');
  add(Priority::normal, 'c');
  const JobHandle raised = add(Priority::background, 'a'), needed = add(Priority::background, 'b');
  lowered.set_priority(Priority::low);
  raised.set_priority(Priority::high);
  schedule({.after = needed}, nothing).set_priority(Priority::high);
  queue.pump();
  EXPECT_EQ(trace.text(), "abcd");
}

// Under explore the clock is virtual, so these times are exact.
TEST(PumpFor, StartsNoJobThatWouldEndAfterTheBudget) {
  expect_always(
      [] {
        ThreadQueue queue("render");
        for (int job = 0; job < 10; ++job) schedule({.thread = &queue}, [] { this_job::sleep_for(10ms); });
        return queue.pump_for(0ms) == 0 && queue.pump_for(35ms) == 3 && queue.pump_for(1ns) == 1 &&
               queue.pump_for(1h) == 6;
      },
      100);
}

TEST_P(RenderThread, AnOptionKeepsJobsOutOfTheOwnersWaitsButNotOutOfShutdown) {
  ThreadQueue queue("render", {.runs_in_waits = false});
  const JobHandle first = schedule({.thread = &queue}, nothing);
  schedule([] { this_job::sleep_for(moment); }).wait();
  EXPECT_FALSE(first.is_finished());
  EXPECT_EQ(queue.pump(), 1U);
  const JobHandle second = schedule({.thread = &queue}, nothing);
  shutdown();
  EXPECT_TRUE(runs(second));
}

TEST_P(RenderThread, ServeRunsJobsUntilItIsStoppedAndLeavesTheRest) {
  for (const bool runs_in_waits : {true, false}) {
    ThreadQueue queue("render", {.runs_in_waits = runs_in_waits});
    Event stop;
    Trace trace;
    const JobHandle later = schedule([] { this_job::sleep_for(moment); });
    schedule({.thread = &queue}, trace.step('a'));
    schedule({.after = later, .thread = &queue}, [&] {
      schedule({.thread = &queue}, [&] { trace.add('b'), stop.set(); });
      schedule({.thread = &queue}, trace.step('c'));
    });
    queue.serve(stop);
    EXPECT_EQ(trace.text(), "ab");
    queue.serve(stop);
    EXPECT_EQ(queue.pump(), 1U);
  }
}

#if defined(__cpp_lib_jthread)
TEST_P(RenderThread, AnIdleServerIsNoStall) {
  restart(with_stall_timeout(GetParam(), 10ms));
  Promise<ThreadQueue*> opened;
  const Future<ThreadQueue*> queue = opened.get_future();
  const std::jthread thread([&](const std::stop_token& stop) {
    ThreadQueue own("render");
    opened.set_value(&own);
    own.serve(stop);
  });
  block_until([&] { return queue.is_ready(); });
  for (int frame = 0; frame < 3; ++frame) {
    std::this_thread::sleep_for(50ms);
    const Future<std::thread::id> where = async({.thread = queue.get()}, os_thread);
    block_until([&] { return where.is_ready(); });
    EXPECT_EQ(where.get(), thread.get_id());
  }
  EXPECT_FALSE(mentions(dump_state(), {"render"}));
}
#endif

TEST(ExploredServe, MissesNoJobAndNoStop) {
  expect_always([] {
    ThreadQueue queue("render", {.runs_in_waits = false});
    Event stop;
    int sum = 0;
    schedule([&] {
      for (int job = 1; job <= 2; ++job) schedule({.thread = &queue}, [&sum, job] { sum += job; }).wait();
      stop.set();
    });
    queue.serve(stop);
    wait_all();
    return sum == 3;
  });
}

TEST(RenderThreadMisuse, WaitingForAJobThatIsKeptFromWaits) {
  expect_misuse(Kind::wait_misuse, {"\"render\"", "\"upload\"", "runs_in_waits"}, [] {
    ThreadQueue queue("render", {.runs_in_waits = false});
    schedule({.name = "upload", .thread = &queue}, nothing).wait();
  });
}

TEST(RenderThreadMisuse, ServingInsideAQueueJobOrOnAnotherThread) {
  expect_misuse(Kind::wait_misuse, {"\"render\" is served inside"}, [] {
    ThreadQueue queue("render");
    schedule({.thread = &queue}, [&] { queue.serve(Event()); }).wait();
  });
  expect_misuse(Kind::wait_misuse, {"\"render\"", "another thread"}, [] {
    ThreadQueue queue("render");
    std::thread([&] { queue.serve(Event()); }).join();
  });
}

}  // namespace weft::test::render_thread_test
