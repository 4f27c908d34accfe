#include <atomic>
#include <thread>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::flow_shutdown_test {

WEFT_SUITE(ShuttingDown);

TEST_P(ShuttingDown, DrainsBlockedJobsLaunchesAndTheCallersQueueAndHandlesOutliveIt) {
  const Resource log("log");
  ThreadQueue queue("main");
  Trace trace;
  TaskGraph graph;
  graph.add(trace.step('c')).writes(log);
  schedule({.writes = log}, [&] {
    this_job::sleep_for(moment);
    EXPECT_TRUE(runs(schedule(trace.step('a'))));
  });
  schedule({.writes = log, .thread = &queue}, trace.step('b'));
  const JobHandle last = schedule({.after = graph.launch()}, failing("the end"));
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"the end"});
  stop();
  EXPECT_EQ(trace.text(), "abc");
  EXPECT_TRUE(runs(last, Outcome::failed, {"the end"}));
}

TEST_P(ShuttingDown, NewHandlesAndGraphRunsEndCancelled) {
  const Resource poses("poses");
  TaskGraph graph;
  graph.add(must_not_run).writes(poses);
  shutdown();
  bool destroyed = false;
  const JobHandle job = schedule({.writes = poses}, [capture = slow_to_destroy(destroyed)] {});
  EXPECT_TRUE(is_skipped(job, Outcome::cancelled) && destroyed);
  EXPECT_TRUE(is_skipped(schedule_parallel(10, [](std::size_t) { must_not_run(); }), Outcome::cancelled));
  EXPECT_TRUE(is_skipped(graph.launch(), Outcome::cancelled));
  EXPECT_EQ(graph.run(), Outcome::cancelled);
}

TEST_P(ShuttingDown, CancelsWhatHangsOnAnUnsetPromise) {
  restart_impatient();
  const Resource poses("poses");
  const Gate unset;
  const JobHandle writer = schedule({.after = unset.handle(), .writes = poses}, must_not_run);
  const JobHandle reader = schedule({.reads = poses}, must_not_run);
  shutdown();
  expect_to_have_given_up();
  EXPECT_TRUE(reader.is_finished() && is_skipped(reader, Outcome::cancelled));
  EXPECT_TRUE(is_skipped(writer, Outcome::cancelled));
}

TEST_P(ShuttingDown, WorkThatAPromiseReleasesMeanwhileIsNotNew) {
  Gate gate;
  Pause pause;
  schedule(pause.step());
  pause.until_reached();
  const JobHandle released = schedule({.after = gate.handle()}, nothing);
  std::thread outsider([&] {
    block_until([] { return !jobs::run(empty_job); });
    gate.open();
    pause.release();
  });
  shutdown();
  outsider.join();
  EXPECT_TRUE(runs(released));
}

TEST_P(ShuttingDown, CancelReachesRunningBlockedAndQueuedJobs) {
  ThreadQueue queue("main");
  const JobHandle running = schedule(await_cancellation);
  until_parked(1);
  TaskGraph graph;
  graph.add(await_cancellation).before(graph.add(must_not_run));
  const JobHandle run = graph.launch();
  const JobHandle blocked = schedule({.after = running}, must_not_run);
  const JobHandle on_queue = schedule({.thread = &queue}, must_not_run);
  shutdown(Shutdown::cancel);
  EXPECT_TRUE(runs(running, Outcome::cancelled) && ends(run, Outcome::cancelled));
  EXPECT_TRUE(is_skipped(blocked, Outcome::cancelled) && is_skipped(on_queue, Outcome::cancelled));
}

TEST_P(ShuttingDown, EveryHandleEndsThoughSchedulingRacesIt) {
  for (int round = 0; round < 10; ++round) {
    restart(config());
    const Resource data("data");
    std::atomic<int> scheduled = 0;
    int count = 0;
    std::vector<JobHandle> handles;
    std::thread outsider([&] {
      for (; scheduled < 500; ++scheduled) {
        handles.push_back(schedule({.writes = data}, [&] { ++count; }));
      }
    });
    block_until([&] { return scheduled > round; });
    shutdown(round % 2 == 0 ? Shutdown::drain : Shutdown::cancel);
    outsider.join();
    for (const JobHandle& job : handles) {
      count -= job.ran() ? 1 : 0;
      ASSERT_EQ(job.outcome(), job.ran() ? Outcome::done : Outcome::cancelled);
    }
    ASSERT_EQ(count, 0);
  }
}

TEST_P(ShuttingDown, HandlesResourcesAndGraphsServeTheNextScheduler) {
  const Resource log("log");
  Trace trace;
  TaskGraph graph;
  graph.add(trace.step('b')).writes(log);
  const JobHandle old = schedule({.writes = log}, trace.step('a'));
  graph.run();
  restart(config());
  EXPECT_TRUE(ends(graph.launch({.after = old}), Outcome::done));
  EXPECT_EQ(trace.text(), "abb");
}

TEST(ConfiguredMemory, ComesBackOnceTheLastHandleAndGraphAreGone) {
  CountingMemory memory;
  {
    JobHandle survivor;
    const CheckedScheduler scheduler(Config{.workers = 1, .memory = &memory});
    const std::size_t before = memory.bytes();
    TaskGraph graph;
    for (int i = 0; i < 20'000; ++i) {
      graph.add(nothing);
    }
    EXPECT_GT(memory.bytes(), before);
    survivor = graph.launch();
  }
  EXPECT_EQ(memory.bytes(), 0U);
}

}  // namespace weft::test::flow_shutdown_test
