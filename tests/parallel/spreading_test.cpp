// Joins and loops reach every idle thread, whatever ran before them.
#include <atomic>
#include <functional>

#include "support/fixture.hpp"

namespace weft::test::spreading {
namespace {

using Spread = std::function<void(unsigned leaves, const Action& leaf)>;

/// Expects that as many leaves as there are threads get under way at once, although each blocks its thread.
void expect_all_at_once(const Spread& spread) {
  for (const bool is_in_job : {false, true}) {
    const unsigned leaves = worker_count() + (is_in_job ? 0 : 1);
    const auto give_up = Clock::now() + std::chrono::seconds(40);
    Occupancy inside;
    const Action leaf = [&] {
      inside.enter();
      block_until([&] { return inside.peak() == static_cast<int>(leaves) || Clock::now() > give_up; });
      inside.leave();
    };
    until_workers_sleep();
    if (is_in_job) {
      const JobHandle job = schedule([&] { spread(leaves, leaf); });
      block_until([&] { return job.is_finished(); });
    } else {
      spread(leaves, leaf);
    }
    EXPECT_EQ(inside.peak(), static_cast<int>(leaves)) << (is_in_job ? "in a job" : "on a thread");
  }
}

/// Joins the leaves in a tree whose first arms have `first_of(leaves)` of them.
void join_split(unsigned leaves, const Action& leaf, unsigned (*first_of)(unsigned)) {
  if (leaves == 1) return leaf();
  const unsigned first = first_of(leaves);
  join([&] { join_split(first, leaf, first_of); }, [&] { join_split(leaves - first, leaf, first_of); });
}

Spread joins(unsigned (*first_of)(unsigned)) {
  return [first_of](unsigned leaves, const Action& leaf) { join_split(leaves, leaf, first_of); };
}

unsigned half_of(unsigned leaves) { return leaves / 2; }

/// One body type for every loop, as behind an engine's own interface.
void wrapped_loop(std::size_t count, const std::function<void(Range)>& body) {
  parallel_for(count, [&body](Range range) { body(range); });
}

void wrapped_leaves(unsigned leaves, const Action& leaf) {
  wrapped_loop(leaves, [&](Range range) {
    for (std::size_t i = range.begin; i < range.end; ++i) leaf();
  });
}

WEFT_SUITE_WITH_WORKERS(Spreading, 1U, 7U, 31U);

TEST_P(Spreading, ABalancedTreeOfJoins) { expect_all_at_once(joins(half_of)); }

TEST_P(Spreading, JoinsNestedInTheFirstArm) {
  expect_all_at_once(joins([](unsigned leaves) { return leaves - 1; }));
}

TEST_P(Spreading, JoinsNestedInTheSecondArm) {
  expect_all_at_once(joins([](unsigned) { return 1U; }));
}

TEST_P(Spreading, JoinsAfterManyTinyOnes) {
  expect_all_at_once([](unsigned leaves, const Action& leaf) {
    join_split(4096, [] {}, half_of);
    join_split(leaves, leaf, half_of);
  });
}

TEST_P(Spreading, JoinsInALoop) {
  expect_all_at_once([](unsigned leaves, const Action& leaf) {
    parallel_for((leaves + 1) / 2, {.grain = 1},
                 [&](std::size_t i) { 2 * i + 1 < leaves ? join(leaf, leaf) : leaf(); });
  });
}

TEST_P(Spreading, ACostlyLoopAfterCheapOnesOfTheSameType) {
  expect_all_at_once([](unsigned leaves, const Action& leaf) {
    for (int round = 0; round < 100; ++round) wrapped_loop(10'000, [](Range) {});
    wrapped_leaves(leaves, leaf);
  });
}

TEST_P(Spreading, ACheapLoopAfterCostlyOnesOfTheSameTypeHasLargePieces) {
  constexpr std::size_t count = 100'000'000;
  for (int round = 0; round < 3; ++round) wrapped_leaves(4, [] { std::this_thread::sleep_for(moment); });
  std::atomic<std::size_t> pieces = 0;
  std::atomic<std::size_t> items = 0;
  wrapped_loop(count, [&](Range range) {
    ++pieces;
    items += range.end - range.begin;
  });
  EXPECT_EQ(items, count);
  EXPECT_LT(pieces, count / 100);
}

}  // namespace
}  // namespace weft::test::spreading
