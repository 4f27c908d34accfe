// A graph that is run inside a job: ordered for what that job has not declared, or refused.
#include <array>
#include <cstddef>
#include <functional>

#include "support/handles.hpp"

namespace weft::test::nested_run_test {

WEFT_SUITE(NestedRuns);

Task<> call_in_coroutine(Action action) {
  action();
  co_return;
}

using Place = std::function<JobHandle(const JobOptions&, const Action&)>;

/// Each calls the action somewhere inside a job with these options.
std::array<Place, 5> places() {
  const auto in_job_through = [](auto call) -> Place {
    return [call](const JobOptions& options, const Action& action) {
      return schedule(options, [=] { call(action); });
    };
  };
  return {in_job_through([](const Action& action) { action(); }), in_job_through([](const Action& action) {
            Scope scope;
            scope.spawn(action);
            this_job::yield();
            scope.wait();
          }),
          in_job_through([](const Action& action) {
            parallel_for(8, {.grain = 1}, [&](std::size_t i) { i == 7 ? action() : this_job::yield(); });
          }),
          in_job_through([](const Action& action) {
            TaskGraph outer;
            outer.add([] { this_job::yield(); });
            outer.add(action);
            outer.run();
          }),
          [](const JobOptions& options, const Action& action) {
            return launch(options, call_in_coroutine(action)).handle();
          }};
}

TEST_P(NestedRuns, FollowEarlierUsersAndHoldBackLaterOnes) {
  for (const Place& place : places()) {
    Tracked<int> score("score", 1);
    TaskGraph graph;
    graph
        .add([&] {
          EXPECT_TRUE(stays_pending(schedule({.writes = score}, [&] { score.write() += 100; })));
          score.write() *= 2;
        })
        .writes(score);
    Gate gate;
    schedule({.after = gate.handle(), .writes = score}, [&] { score.write() += 10; });
    const JobHandle level = place({}, [&] { EXPECT_EQ(graph.run(), Outcome::done); });
    EXPECT_TRUE(stays_pending(level));
    gate.open();
    wait_all();
    EXPECT_EQ(score.read(), 122);
  }
}

TEST_P(NestedRuns, BorrowWhatTheJobHasDeclaredAndWaitForTheRest) {
  for (const Place& place : places()) {
    const Resource cells("cells");
    Trace trace;
    TaskGraph graph;
    graph.add(trace.step('b')).writes(cells.range(0, 30)).reads(cells.range(30, 40));
    Gate gate, start;
    schedule({.after = gate.handle(), .writes = cells.range(25, 26)}, trace.step('a'));
    const JobHandle level =
        place({.after = start.handle(), .reads = cells.range(30, 40), .writes = cells.range(10, 20)},
              [&] { EXPECT_EQ(graph.run(), Outcome::done); });
    schedule({.writes = {cells.range(10, 11), cells.range(35, 36)}}, trace.step('c'));
    start.open();
    EXPECT_TRUE(stays_pending(level));
    gate.open();
    wait_all();
    EXPECT_EQ(trace.text(), "abc");
  }
}

TEST_P(NestedRuns, FailIfAnEarlierUserDependsOnTheJob) {
  for (const Place& place : places()) {
    const Resource score("score");
    Gate gate;
    const JobHandle level = place({.name = "level", .after = gate.handle()}, [&] {
      TaskGraph graph;
      const Node node = graph.add(must_not_run).writes(score);
      EXPECT_EQ(graph.run(), Outcome::failed);
      EXPECT_TRUE(mentions(graph.error(), {"deadlock"}) && node.outcome() == Outcome::failed);
    });
    const JobHandle between = schedule({.after = combine(level, JobHandle())}, nothing);
    const JobHandle save = schedule({.name = "save", .after = between, .reads = score}, nothing);
    gate.open();
    EXPECT_TRUE(runs(save) && runs(schedule({.reads = score}, nothing)));
    diagnostics().expect_one(Kind::invalid_graph, {"level", "save", "score"});
  }
}

TEST_P(NestedRuns, FailIfAnEarlierUserWaitsForTheJobLater) {
  const Resource score("score");
  TaskGraph graph;
  const Node node = graph.add(nothing).writes(score);
  const JobHandle save = schedule({.name = "save", .writes = score}, [&] {
    const JobHandle level = schedule({.name = "level"}, [&] { EXPECT_EQ(graph.run(), Outcome::failed); });
    level.wait_for(moment);
    level.wait();
    EXPECT_EQ(graph.run(), Outcome::done);
  });
  EXPECT_TRUE(runs(save) && node.ran());
  diagnostics().expect_one(Kind::invalid_graph, {"level", "save", "score"});
}

TEST_P(NestedRuns, FailIfAnEarlierUserWaitsForTheJobInAnyWay) {
  const Resource score("score");
  TaskGraph graph;
  graph.add(must_not_run).writes(score);
  const Action run = [&] { EXPECT_EQ(graph.run(), Outcome::failed); };
  for (const Place& place : places()) {
    EXPECT_TRUE(runs(schedule({.name = "save", .writes = score}, [&] { place({}, run).wait(); })));
    diagnostics().expect_one(Kind::invalid_graph, {"save", "score"});
  }
  EXPECT_TRUE(runs(schedule({.name = "save", .writes = score}, [&] {
    RawJobs raw;
    raw.start(run);
    this_job::yield();
    raw.wait();
  })));
  diagnostics().expect_one(Kind::invalid_graph, {"save", "score"});
}

TEST_P(NestedRuns, FailIfTheyWriteWhatTheJobOnlyReadsAndLeaveNoTrace) {
  for (const Place& place : places()) {
    const Resource score("score"), log("log");
    TaskGraph graph;
    graph.add(must_not_run).writes(score, log);
    EXPECT_TRUE(runs(place({.name = "level", .reads = score}, [&] {
      EXPECT_EQ(graph.run(), Outcome::failed);
      EXPECT_TRUE(runs(schedule({.writes = log}, nothing)));
    })));
    diagnostics().expect_one(Kind::invalid_graph, {"level", "score"});
  }
}

TEST_P(NestedRuns, FailIfAnotherNodeOfTheOuterGraphHasTheData) {
  const Resource score("score");
  TaskGraph inner, outer;
  inner.add(must_not_run).reads(score);
  outer.add(nothing).writes(score);
  outer.add("level", [&] { EXPECT_EQ(inner.run(), Outcome::failed); });
  EXPECT_TRUE(runs(outer.launch({.name = "frame"})));
  diagnostics().expect_one(Kind::invalid_graph, {"level", "frame", "score"});
}

TEST_P(NestedRuns, FailBehindALaunchThatWaitsForTheJob) {
  const Resource score("score");
  TaskGraph graph;
  graph.add(nothing).writes(score);
  schedule({.name = "level", .writes = score}, [&] {
    graph.launch({.name = "frame"});
    EXPECT_EQ(graph.run(), Outcome::failed);
  });
  wait_all();
  diagnostics().expect_one(Kind::invalid_graph, {"level", "frame", "score"});
}

TEST_P(NestedRuns, OfTwoThatCrossOneFails) {
  for (int round = 0; round < 50; ++round) {
    const Resource a("a"), b("b");
    jobs::Counter missing(2);
    const auto cross = [&](const char* name, const Resource& own, const Resource& other) {
      return async({.name = name, .writes = own}, [&] {
        TaskGraph graph;
        graph.add(nothing).writes(other);
        meet(missing);
        return graph.run() == Outcome::done;
      });
    };
    const Future<bool> left = cross("left", a, b), right = cross("right", b, a);
    EXPECT_NE(left.get(), right.get());
    diagnostics().expect_one(Kind::invalid_graph, {"left", "right", "resource"});
  }
}

TEST_P(NestedRuns, SpoilBorrowedDataForJobsThatAreAlreadyBehind) {
  Resource score("score");
  TaskGraph graph, other;
  graph.add(failing("halfway")).writes(score);
  other.add(must_not_run).reads(score);
  Gate gate;
  const JobHandle level = schedule({.after = gate.handle(), .writes = score}, [&] {
    EXPECT_EQ(graph.run(), Outcome::failed);
    EXPECT_EQ(other.run(), Outcome::failed);
  });
  const JobHandle save = schedule({.reads = score}, must_not_run);
  gate.open();
  EXPECT_TRUE(runs(level) && is_skipped(save, Outcome::failed, {"halfway"}));
  diagnostics().expect_one(Kind::spoiled_resource, {"score"});

  TaskGraph repair;
  repair.add([&] { score.reset(); }).writes(score);
  schedule({.writes = score, .always = true}, [&] { EXPECT_EQ(repair.run(), Outcome::done); }).wait();
  EXPECT_TRUE(runs(schedule({.reads = score}, nothing)));
}

TEST_P(NestedRuns, SpoilForLaterNodesButNotForTheOuterGraphsNextRun) {
  const Resource score("score");
  Action step = failing("halfway");
  TaskGraph outer;
  outer
      .add([&] {
        TaskGraph inner;
        inner.add(step).writes(score);
        inner.run();
      })
      .writes(score);
  const Node reader = outer.add(nothing).reads(score);
  EXPECT_TRUE(outer.run() == Outcome::failed && !reader.ran());
  step = nothing;
  EXPECT_TRUE(outer.run() == Outcome::done && reader.ran());
  EXPECT_TRUE(runs(schedule({.reads = score}, nothing)));
}

}  // namespace weft::test::nested_run_test
