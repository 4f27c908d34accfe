// Sizes at which recursion would overflow a fiber's stack, and quadratic work would never end.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::long_chains_test {

constexpr std::size_t length = scaled(1'000'000);
constexpr std::size_t width = scaled(100'000);

JobHandle chain_behind(JobHandle last, std::size_t& count) {
  for (std::size_t i = 0; i < length; ++i) {
    last = schedule({.after = last}, [&count] { ++count; });
  }
  return last;
}

TEST(LongChains, OfHandlesAreSearchedForACycleAndRun) {
  on_a_small_stack([] {
    Gate gate;
    std::size_t count = 0;
    const JobHandle head = schedule({.after = gate.handle()}, nothing);
    const JobHandle last = chain_behind(head, count);
    EXPECT_EQ(head.add_dependency(last), Link::would_cycle);
    gate.open();
    EXPECT_TRUE(runs(last) && count == length);
  });
}

TEST(LongChains, OfHandlesAreSkippedForAFailureOrACancellation) {
  on_a_small_stack([] {
    std::size_t count = 0;
    Gate gate;
    const JobHandle failed = chain_behind(gate.handle(), count);
    gate.fail("oops");
    EXPECT_TRUE(is_skipped(failed, Outcome::failed, {"oops"}));
    const JobHandle cancelled = chain_behind(Gate().handle(), count);
    EXPECT_TRUE(is_skipped(cancelled, Outcome::cancelled) && count == 0);
  });
}

TEST(LongChains, OfCombinedHandlesFinish) {
  on_a_small_stack([] {
    Gate gate;
    JobHandle last = gate.handle();
    for (std::size_t i = 0; i < length; ++i) {
      last = combine(last, gate.handle());
    }
    gate.open();
    EXPECT_TRUE(ends(last, Outcome::done));
  });
}

TEST(LongChains, OfNodesAreCheckedRunSkippedAndDestroyed) {
  on_a_small_stack([] {
    const Resource total("total");
    std::size_t count = 0;
    Action head = nothing;
    TaskGraph graph(Edges::manual);
    Node first = graph.add([&] { head(); });
    Node last = first;
    for (std::size_t i = 0; i < length; ++i) {
      last = graph.add([&count] { ++count; }).writes(total).after(last);
    }
    EXPECT_TRUE(graph.check().empty());
    EXPECT_EQ(graph.run(), Outcome::done);
    head = failing("oops");
    EXPECT_EQ(graph.run(), Outcome::failed);
    EXPECT_TRUE(count == length && !last.ran());
    first.after(last);
    EXPECT_EQ(graph.check().at(0).nodes.size(), length + 1);
  });
}

TEST(LongChains, ACycleSearchVisitsEachJobOnce) {
  on_a_small_stack([] {
    Gate gate;
    const auto ladder = [&](JobHandle last) {  // It has 2^100 paths.
      for (int i = 0; i < 100; ++i) {
        last = combine(schedule({.after = last}, nothing), schedule({.after = last}, nothing));
      }
      return last;
    };
    const JobHandle head = schedule({.after = gate.handle()}, nothing);
    const JobHandle last = ladder(head);
    EXPECT_EQ(head.add_dependency(ladder(gate.handle())), Link::added);
    gate.open();
    EXPECT_TRUE(ends(last, Outcome::done));
  });
}

/// Declares many readers, and then many writers of disjoint ranges, each lot between two writers of the
/// whole.
void expect_wide_program_runs(bool as_graph) {
  const Resource data("data");
  std::atomic<std::size_t> count = 0;
  std::vector<std::size_t> seen;
  const Action wide = [&] { ++count; };
  const Action narrow = [&] { seen.push_back(count); };
  Gate gate;
  TaskGraph graph;
  const auto add = [&](const Action& body, Region region, bool writes) {
    if (as_graph) {
      writes ? graph.add(body).writes(region) : graph.add(body).reads(region);
    } else {
      JobOptions options{.after = gate.handle()};
      (writes ? options.writes : options.reads).push_back(region);
      schedule(options, body);
    }
  };
  add(narrow, data, true);
  for (std::size_t i = 0; i < width; ++i) {
    add(wide, data, false);
  }
  add(narrow, data, true);
  for (std::size_t i = 0; i < width; ++i) {
    const std::size_t scattered = i * 7919 % width;
    add(wide, data.range(scattered, scattered + 1), true);
  }
  add(narrow, data, true);
  gate.open();
  EXPECT_EQ(graph.run(), Outcome::done);
  wait_all();
  EXPECT_EQ(seen, (std::vector<std::size_t>{0, width, 2 * width}));
}

TEST(WidePrograms, ManyReadersAndManyDisjointRangesKeepTheirPlaceBetweenWriters) {
  const CheckedScheduler scheduler(1);
  expect_wide_program_runs(true);
  expect_wide_program_runs(false);
}

}  // namespace weft::test::long_chains_test
