#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::group_test {

WEFT_SUITE(Groups);

Task<> call_later(Action body) {
  co_await delay(moment);
  body();
}

/// Calls `body`, without waiting for it, in each kind of work that can outlive its starter.
void start_every_kind(const Action& body, TaskGraph& graph, Scope& outside_scope) {
  schedule(body);
  async([] { return std::string(100, 'x'); }).then([body](const std::string&) { body(); });
  launch_detached(call_later(body));
  blocking(body);
  graph.launch();
  outside_scope.spawn(body);
}
constexpr int kinds = 6;

TEST_P(Groups, WaitCoversAllThatMembersStartAndTheirCaptures) {
  Event go, outsider_may_end;
  const JobHandle outsider = schedule([&] { outsider_may_end.wait(); });
  std::atomic<int> calls = 0;
  bool destroyed = false;
  Action counted = [&] { go.wait(), ++calls; };
  TaskGraph graph;
  graph.add(counted);
  Scope scope;
  jobs::Counter counter(1);
  Group level("level");
  schedule({.group = &level}, [&, capture = slow_to_destroy(destroyed)] {
    parallel_for(2, [&](std::size_t index) {
      if (index == 1) start_every_kind([&counted, capture] { counted(); }, graph, scope);
    });
    jobs::run(as_job(counted));
    counter.on_zero(as_job(counted).function, &counted);
  });
  EXPECT_EQ(level.wait_for(moment), Outcome::pending);
  go.set();
  EXPECT_EQ(level.wait_for(moment), Outcome::pending);
  counter.decrement();
  EXPECT_EQ(level.wait(), Outcome::done);
  EXPECT_EQ(calls, kinds + 2);
  EXPECT_TRUE(destroyed);
  EXPECT_FALSE(outsider.is_finished());
  outsider_may_end.set();
  outsider.wait();
}

TEST_P(Groups, CancelReachesEveryKindOfMember) {
  jobs::Counter to_start(kinds + 1);
  const Action sleeper = [&] { to_start.decrement(), await_cancellation(); };
  TaskGraph graph;
  graph.add(must_not_run).after(graph.add(sleeper));
  Scope outside_scope;
  Group level;
  schedule({.group = &level}, [&] {
    start_every_kind(sleeper, graph, outside_scope);
    Scope scope;
    scope.spawn(sleeper);
    EXPECT_EQ(scope.wait(), Outcome::cancelled);
    scope.spawn(must_not_run);
    schedule(must_not_run);
  });
  to_start.wait();
  level.cancel();
  EXPECT_EQ(level.wait(), Outcome::cancelled);
  EXPECT_TRUE(runs(schedule({.group = &level}, nothing)));
  EXPECT_EQ(level.wait(), Outcome::done);
}

TEST_P(Groups, AJobMayNameAnotherGroupOrOptOut) {
  Event release;
  Group level, music;
  JobHandle other, free;
  const Action survives = [&] {
    release.wait();
    EXPECT_FALSE(this_job::cancelled());
  };
  schedule({.group = &level}, [&] {
    other = schedule({.group = &music}, survives);
    free = schedule({.group = no_group}, survives);
  }).wait();
  level.cancel();
  EXPECT_EQ(level.wait(), Outcome::cancelled);
  EXPECT_EQ(music.wait_for(moment), Outcome::pending);
  release.set();
  EXPECT_TRUE(runs(other) && runs(free));
}

TEST_P(Groups, AWriterThatNeverBeganTakesNoOutsiderWithIt) {
  Tracked<int> world("world");
  Gate gate;
  TaskGraph spawning, frame;
  spawning.add(must_not_run).writes(world);
  frame.add([&] { ++world.write(); }).writes(world);
  Group level;
  schedule({.after = gate.handle(), .writes = world, .group = &level}, must_not_run);
  spawning.launch({.group = &level});
  const JobHandle run = frame.launch();
  level.cancel();
  gate.open();
  EXPECT_TRUE(runs(run));
  EXPECT_EQ(world.read(), 1);
}

TEST_P(Groups, AllWhoWaitAtOnceGetTheOutcome) {
  Gate gate;
  Group level;
  schedule({.after = gate.handle(), .group = &level}, failing("bad file"));
  const auto wait = [&] { return level.wait(); };
  const auto outcomes = when_all(async(wait), async(wait));
  until_parked(2);
  gate.open();
  EXPECT_EQ(outcomes.get(), std::tuple(Outcome::failed, Outcome::failed));
}

TEST_P(Groups, AMembersCancelCallbackIsWaitedFor) {
  Promise<void> request;
  Group level;
  schedule({.group = &level}, [&] { request.on_cancel(must_not_run); }).wait();
  EXPECT_EQ(level.wait_for(moment), Outcome::pending);
  request.set_value();
  EXPECT_EQ(level.wait(), Outcome::done);
}

TEST_P(Groups, OneFailureCancelsNobody) {
  Group level;
  const JobHandle bad = schedule({.group = &level}, failing("bad file"));
  const JobHandle good =
      schedule({.after = bad, .always = true, .group = &level}, [] { EXPECT_FALSE(this_job::cancelled()); });
  EXPECT_EQ(level.wait(), Outcome::failed);
  EXPECT_EQ(level.error(), "bad file");
  EXPECT_TRUE(runs(good));
  EXPECT_EQ(level.wait(), Outcome::done);
  EXPECT_EQ(level.error(), "");
}

TEST_P(Groups, TheDestructorWaitsAndHidesNoFailure) {
  {
    Group level;
    schedule({.name = "load", .group = &level},
             [] { this_job::sleep_for(moment), this_job::fail("bad file"); });
  }
  wait_all();
  diagnostics().expect_one(Kind::lost_failure, {"\"load\"", "bad file"});
}

TEST_P(Groups, AValueThatNoFutureHoldsIsGoneThoughAHandleIsLeft) {
  bool destroyed = false;
  Gate gate;
  Group level;
  const JobHandle handle =
      async({.after = gate.handle(), .group = &level}, [&] { return slow_to_destroy(destroyed); }).handle();
  gate.open();
  level.wait();
  EXPECT_TRUE(destroyed);
  EXPECT_TRUE(runs(handle));
}

#if WEFT_EXCEPTIONS
TEST_P(Groups, AnExceptionIsGoneAfterTheWaitAndItsTextIsKept) {
  struct Error : std::runtime_error {
    explicit Error(std::shared_ptr<void> held) : runtime_error("bad file"), capture(std::move(held)) {}
    std::shared_ptr<void> capture;
  };
  bool destroyed = false;
  const Resource data("data");
  Group level;
  const Future<void> future =
      async({.writes = data, .group = &level}, [&] { throw Error(slow_to_destroy(destroyed)); });
  EXPECT_EQ(level.wait(), Outcome::failed);
  EXPECT_TRUE(destroyed);
  EXPECT_EQ(thrown_by<Failure>([&] { future.get(); }), "bad file");
}

TEST_P(Groups, AnExceptionThatPassesThroughCancelsIt) {
  const Action leave = [] {
    Group level;
    schedule({.group = &level}, await_cancellation);
    throw std::runtime_error("leaving");
  };
  EXPECT_EQ(thrown_by(leave), "leaving");
}
#endif

TEST_P(Groups, CancelWithdrawsTheRequestBehindAMembersPromise) {
  std::optional<Promise<int>> request;
  Promise<void> kept;
  Group level;
  schedule({.group = &level}, [&] {
    kept = {};  // Nothing waits for this one.
    request.emplace().on_cancel([&] { request.reset(); });
    request->get_future().then([](int) { must_not_run(); });
  }).wait();
  level.cancel();
  EXPECT_EQ(level.wait(), Outcome::cancelled);
  EXPECT_FALSE(request);
  EXPECT_TRUE(kept.cancelled());
}

Task<> save(Event* begun, Event* release, bool* saved) {
  begun->set();
  co_await *release;
  const Future<void> written = blocking([saved] { *saved = true; });
  co_await written;
}

Task<> autosave(Event* begun, Event* release, bool* saved) {
  co_await shielded(save(begun, release, saved));
  co_await delay(forever);
}

TEST_P(Groups, CancelSparesWhatAShieldedAwaitStarts) {
  Event begun, release;
  bool saved = false;
  Group level;
  launch_detached({.group = &level}, autosave(&begun, &release, &saved));
  begun.wait();
  level.cancel();
  release.set();
  EXPECT_EQ(level.wait(), Outcome::cancelled);
  EXPECT_TRUE(saved);
}

TEST(GroupWait, LendsItsPriorityAlsoToLaterMembers) {
  const CheckedScheduler scheduler(0);
  Trace trace;
  Group level;
  schedule({.priority = Priority::background, .group = &level}, [&] { schedule(trace.step('a')); });
  schedule({.priority = Priority::low}, trace.step('b'));
  level.wait();
  EXPECT_EQ(trace.text(), "a");
}

TEST(ExploredGroup, NothingRunsOrIsHeldAfterCancelAndWait) {
  expect_always([] {
    const auto capture = std::make_shared<int>();
    std::atomic<bool> is_unloaded = false, is_too_late = false;
    TaskGraph graph;
    Scope scope;
    Group level;
    {
      const Action body = [&, capture] { is_too_late = is_too_late || is_unloaded; };
      schedule({.group = &level}, [&, body] { start_every_kind(body, graph, scope); });
    }
    level.cancel();
    level.wait();
    is_unloaded = true;
    const bool is_free = capture.use_count() == 1;
    wait_all();
    return is_free && !is_too_late;
  });
}

TEST(ExploredGroup, ACycleThroughOneIsNamed) {
  expect_finding({"Deadlock, in a cycle", "group \"level\"", "\"unload\"", "\"load\""}, [] {
    Gate gate;
    Group level("level");
    const JobHandle unload = schedule({.name = "unload", .after = gate.handle()}, [&] { level.wait(); });
    schedule({.name = "load", .after = unload, .group = &level}, nothing);
    gate.open();
    return unload.wait() == Outcome::done;
  });
}

TEST(GroupMisuse, AMemberWaitsForIt) {
  expect_misuse(Kind::wait_misuse, {"\"load\"", "group \"level\"", "member"}, [] {
    Group level("level");
    schedule({.name = "load", .group = &level}, [&] { level.wait(); }).wait();
  });
}

}  // namespace weft::test::group_test
