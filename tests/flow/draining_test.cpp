// What a draining shutdown and a cancelled coroutine wait for.
#include <atomic>
#include <thread>

#include "support/handles.hpp"

namespace weft::test::draining {
namespace {

Task<int> one_more(Future<int> value) { co_return co_await value + 1; }

void until_shutdown_has_begun() {
  block_until([] { return static_cast<bool>(mentions(dump_state(), {"Shutdown has begun"})); });
}

WEFT_SUITE(Draining);

TEST_P(Draining, WaitsForAPromiseThatAnotherThreadSets) {
  Promise<int> first;
  Promise<int> second;
  const Future<int> value = first.get_future();
  Resource data("data");
  TaskGraph graph;
  graph.add(nothing).reads(data);
  const std::array results{
      value.then([](int number) { return number + 1; }),
      value.then([&](int) { return second.get_future(); }),
      launch(one_more(value)),
      async([&] { return value.get() + 1; }),
      async({.after = value, .writes = data}, [] { return 2; }),
      async({.priority = Priority::background, .after = when_all(value, second.get_future())},
            [] { return 2; }),
  };
  const JobHandle run = graph.launch();
  std::thread setter([&] {
    until_shutdown_has_begun();
    std::this_thread::sleep_for(5 * moment);
    first.set_value(1);
    std::this_thread::sleep_for(5 * moment);
    second.set_value(2);
  });
  shutdown();
  for (const Future<int>& result : results) {
    EXPECT_EQ(result.outcome(), Outcome::done);
    EXPECT_EQ(result.get(), 2);
  }
  EXPECT_EQ(run.outcome(), Outcome::done);
  setter.join();
}

TEST_P(Draining, DoesNotWaitForAPromiseThatNothingNeeds) {
  Promise<int> promise;
  const Future<int> value = promise.get_future();
  shutdown();
  promise.set_value(1);
  EXPECT_EQ(value.get(), 1);
}

TEST_P(Draining, CancelsAndNamesWhatStillHangsAfterAStandstill) {
  Config impatient = config();
  impatient.stall_timeout = std::chrono::milliseconds(30);
  restart(impatient);
  const Promise<int> never_set;
  const Future<int> value = never_set.get_future();
  const JobHandle continuation = value.then({.name = "upload"}, [](int) { must_not_run(); }).handle();
  const JobHandle dependent = schedule({.name = "draw", .after = continuation}, must_not_run);
  const JobHandle coroutine = launch({.name = "stream"}, one_more(value)).handle();
  const JobHandle waiter = schedule({.name = "decode"}, [&] { EXPECT_EQ(value.wait(), Outcome::cancelled); });
  shutdown();

  for (const JobHandle& job : {continuation, dependent, coroutine})
    EXPECT_EQ(job.outcome(), Outcome::cancelled);
  EXPECT_EQ(waiter.outcome(), Outcome::done);
  // A slow machine may also stand still before the shutdown, or halfway through the cancelling.
  const std::vector<std::string> reports = diagnostics().claim(Kind::stall);
  EXPECT_TRUE(std::ranges::any_of(reports, [](const std::string& report) {
    return static_cast<bool>(mentions(report, {"Shutdown has stood still", "upload", "stream", "decode"}));
  })) << testing::PrintToString(reports);
}

TEST_P(Draining, IsNoStandstillWhileAJobSleepsOrRuns) {
  Config impatient = config();
  impatient.stall_timeout = std::chrono::milliseconds(20);
  restart(impatient);
  Promise<int> promise;
  const Future<int> result = launch(one_more(promise.get_future()));
  schedule([&] {
    this_job::sleep_for(3 * impatient.stall_timeout);
    std::this_thread::sleep_for(3 * impatient.stall_timeout);
    EXPECT_FALSE(diagnostics().has(Kind::stall));
    promise.set_value(1);
  });
  shutdown();
  EXPECT_EQ(result.outcome(), Outcome::done);
  diagnostics().claim(Kind::stall);  // With so short a time-out, a loaded machine may add one.
}

/// Raw jobs that use a coroutine's local until they are released.
struct Borrowers {
  jobs::Counter running;
  jobs::Counter closed{1};
  Event started;
  std::atomic<int> finished = 0;
  int finished_when_destroyed = -1;
};

constexpr int borrower_count = 3;

Task<> await_counter(jobs::Counter* counter) { co_await *counter; }

enum class Style { directly, in_a_callee, in_a_branch, started_in_a_loop, started_in_a_scope };

Task<> lend_local(Borrowers* b, Style style) {
  const std::shared_ptr<Borrowers> local(b, [](Borrowers* p) { p->finished_when_destroyed = p->finished; });
  Action borrow = [&local] {
    local->closed.wait();
    ++local->finished;
  };
  const Action start = [&] { jobs::run(as_job(borrow), &b->running); };
  if (style == Style::started_in_a_loop) {
    parallel_for(borrower_count, [&](std::size_t) { start(); });
  } else {
    Scope scope;
    for (int job = 0; job < borrower_count; ++job)
      style == Style::started_in_a_scope ? scope.spawn(start) : start();
  }
  b->started.set();
  if (style == Style::in_a_callee) {
    co_await await_counter(&b->running);
  } else if (style == Style::in_a_branch) {
    co_await when_all(await_counter(&b->running), await_counter(&b->running));
  } else {
    co_await b->running;
  }
  must_not_run();
}

WEFT_SUITE(CancelledAtACounter);

TEST_P(CancelledAtACounter, ACoroutineWaitsForTheRawJobsThatItRan) {
  for (const Style style : {Style::directly, Style::in_a_callee, Style::in_a_branch, Style::started_in_a_loop,
                            Style::started_in_a_scope}) {
    SCOPED_TRACE(static_cast<int>(style));
    Borrowers borrowers;
    const JobHandle job = launch(lend_local(&borrowers, style)).handle();
    borrowers.started.wait();
    until_parked(borrower_count);
    job.cancel();
    EXPECT_TRUE(stays_pending(job));
    borrowers.closed.decrement();
    EXPECT_TRUE(ends(job, Outcome::cancelled));
    EXPECT_EQ(borrowers.finished_when_destroyed, borrower_count);
    wait_all();
  }
}

TEST_P(CancelledAtACounter, ACoroutineLeavesOtherPeoplesRawJobsAlone) {
  Pause pause;
  Action paused = pause.step();
  jobs::Counter running;
  jobs::run(as_job(paused), &running);
  const JobHandle job = launch(await_counter(&running)).handle();
  EXPECT_TRUE(stays_pending(job));
  job.cancel();
  EXPECT_TRUE(ends(job, Outcome::cancelled));
  pause.release();
  running.wait();
}

}  // namespace
}  // namespace weft::test::draining
