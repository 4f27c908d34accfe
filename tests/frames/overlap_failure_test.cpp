// Runs that overlap skip the same nodes, and leave the same data spoiled, as runs that take turns.
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::overlap_failure_test {

WEFT_SUITE(OverlapFailures);

/// A writer that fails in one run, whose reader then waits until the test lets it go.
struct LateReader {
  explicit LateReader(std::uint64_t bad_run) {
    const auto is_bad = [=] { return this_job::run_index() == bad_run; };
    graph.overlap(2);
    const Node writer = graph.add([=] { is_bad() ? this_job::fail("broken") : nothing(); }).writes(world);
    const Node pause = graph.add(after_failure.step()).after(writer).always().when(is_bad);
    graph.add([this] { read_in.push_back(this_job::run_index()); }).reads(world).after(pause);
  }

  Resource world{"world"};
  Pause after_failure;
  std::vector<std::uint64_t> read_in;
  TaskGraph graph;
};

TEST_P(OverlapFailures, ARunThatEndsLateDoesNotMendWhatTheNextHasSpoiled) {
  LateReader frame(1);
  Event end_first;
  frame.graph.add([&] { end_first.wait(); });
  const JobHandle first = frame.graph.launch(), second = frame.graph.launch();
  const JobHandle outsider = schedule({.reads = frame.world}, must_not_run);
  frame.after_failure.until_reached();
  end_first.set();
  EXPECT_TRUE(runs(first));
  frame.after_failure.release();
  EXPECT_TRUE(runs(second, Outcome::failed, {"broken"}));
  EXPECT_TRUE(is_skipped(outsider, Outcome::failed, {"broken"}));
  EXPECT_EQ(frame.read_in, std::vector<std::uint64_t>{0});
  diagnostics().claim(Kind::spoiled_resource);
}

TEST_P(OverlapFailures, AResetIsNotForTheRunThatIsStillUnderWay) {
  LateReader frame(0);
  Event second_began;
  frame.graph.add([&] { this_job::run_index() == 1 ? second_began.set() : nothing(); });
  const JobHandle first = frame.graph.launch();
  frame.after_failure.until_reached();
  frame.world.reset();
  const JobHandle second = frame.graph.launch();
  second_began.wait();
  frame.after_failure.release();
  EXPECT_TRUE(runs(first, Outcome::failed, {"broken"}));
  EXPECT_TRUE(runs(second));
  EXPECT_EQ(frame.read_in, std::vector<std::uint64_t>{1});
}

TEST_P(OverlapFailures, ANodeLearnsHowAnotherEndedInItsOwnRun) {
  std::vector<Outcome> seen;
  TaskGraph graph;
  graph.overlap(2);
  const Node step = graph.add([] { this_job::run_index() == 1 ? this_job::fail("broken") : nothing(); });
  graph.add([&] { Scope().spawn([&] { seen.push_back(step.outcome()); }); }).after(step).always();
  for (const Outcome outcome : {Outcome::done, Outcome::failed, Outcome::done}) {
    EXPECT_EQ(graph.run(), outcome);
    EXPECT_EQ(step.outcome(), outcome);
  }
  EXPECT_EQ(seen, (std::vector{Outcome::done, Outcome::failed, Outcome::done}));
}

TEST_P(OverlapFailures, ANodeIsNotToldOfALaterRunNorOfAnOlderOneThanItsLast) {
  std::vector<Outcome> own_last;
  Event second_stepped;
  TaskGraph graph;
  graph.overlap(2);
  const Node step = graph.add([&] {
    own_last.push_back(step.outcome());
    if (this_job::run_index() == 1) this_job::fail("broken");
  });
  graph.add([&] { second_stepped.set(); }).after(step).always().when([] {
    return this_job::run_index() == 1;
  });
  graph
      .add([&] {
        second_stepped.wait();
        EXPECT_EQ(step.outcome(), Outcome::done);
      })
      .after(step);
  const std::array handles{graph.launch(), graph.launch(), graph.launch(), graph.launch()};
  EXPECT_TRUE(runs(handles[1], Outcome::failed) && runs(handles[3]));
  EXPECT_EQ(own_last, (std::vector{Outcome::pending, Outcome::done, Outcome::failed, Outcome::done}));
}

/// Launches a random graph whose nodes fail now and then, between resets and other users of its data.
class RandomFailures {
 public:
  /// For each node the runs in which it was called, and then how each launch and job ended.
  using History = std::vector<std::vector<std::uint64_t>>;

  RandomFailures(unsigned seed, unsigned nodes, unsigned overlap, bool with_other_users)
      : random_(seed), with_other_users_(with_other_users) {
    graph_.overlap(overlap);
    std::vector<Node> added;
    while (added.size() < nodes) {
      Node node = below(5) == 0 ? add_subgraph() : add_node(graph_);
      if (!added.empty() && below(4) == 0) node.after(added[below(added.size())]);
      if (below(8) == 0) node.always();
      if (below(6) == 0) node.when([runs = some_runs(2)] { return runs[this_job::run_index()]; });
      added.push_back(node);
    }
  }

  History run(unsigned runs) {
    std::vector<JobHandle> handles;
    for (unsigned run = 0; run < runs; ++run) {
      handles.push_back(below(8) == 0 ? graph_.launch({.writes = any_data()}) : graph_.launch());
      if (below(3) == 0) this_job::yield();
      if (below(4) == 0) any_data().reset();
      if (with_other_users_ && below(8) == 0) handles.push_back(schedule({.reads = any_data()}, nothing));
    }
    for (const Resource& resource : data_) {
      if (with_other_users_) handles.push_back(schedule({.reads = resource}, nothing));
    }
    History history(1);
    for (const JobHandle& handle : handles) history[0].push_back(static_cast<std::uint64_t>(handle.wait()));
    history.insert(history.end(), calls_.begin(), calls_.end());
    return history;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Resource& any_data() { return data_[below(data_.size())]; }

  using Runs = std::bitset<16>;

  Runs some_runs(unsigned one_in) {
    Runs runs;
    for (std::size_t run = 0; run < runs.size(); ++run) runs[run] = below(one_in) == 0;
    return runs;
  }

  Node add_node(TaskGraph& graph) {
    const Runs bad_runs = some_runs(6) & ~taken_;
    taken_ |= bad_runs;  // Of two failures in a run, timing decides which is passed on.
    Node node = graph.add([&calls = calls_.emplace_back(), bad_runs, yields = below(4)] {
      for (std::size_t count = 0; count < yields; ++count) this_job::yield();
      calls.push_back(this_job::run_index());
      if (bad_runs[this_job::run_index()]) this_job::fail("broken");
    });
    if (below(4) != 0) node.reads(any_data());
    if (below(3) != 0) node.writes(any_data());
    return node;
  }

  Node add_subgraph() {
    TaskGraph inner;
    add_node(inner);
    add_node(inner);
    return graph_.add("inner", std::move(inner));
  }

  std::mt19937 random_;
  bool with_other_users_;
  Runs taken_;
  std::array<Resource, 5> data_{Resource("a"), Resource("b"), Resource("c"), Resource("d"), Resource("e")};
  std::deque<std::vector<std::uint64_t>> calls_;
  TaskGraph graph_;
};

RandomFailures::History history_of(unsigned seed, unsigned overlap, bool with_other_users) {
  return RandomFailures(seed, 2 + (seed % 7), overlap, with_other_users).run(8);
}

TEST_P(OverlapFailures, RandomGraphsEndAsIfTheyTookTurns) {
  for (unsigned seed = 0; seed < scaled(800); ++seed)
    ASSERT_EQ(history_of(seed, 2 + (seed % 3), true), history_of(seed, 1, true)) << seed;
  diagnostics().claim(Kind::spoiled_resource);
}

// Without other users, whose warnings would be findings.
TEST(ExploredOverlapFailures, EndAsIfTheyTookTurns) {
  for (unsigned seed = 0; seed < 10; ++seed)
    expect_always([=] { return history_of(seed, 2 + (seed % 3), false) == history_of(seed, 1, false); }, 100);
}

}  // namespace weft::test::overlap_failure_test
