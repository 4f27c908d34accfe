// JobHandle::add_dependency on many jobs. A search that is quadratic runs these into their time limit.
#include <algorithm>
#include <bitset>
#include <cstddef>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::late_links_test {

/// From the earlier to the later.
using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;

constexpr std::size_t side = sanitized || emulated ? 50 : 200;
constexpr std::size_t count = side * side;

Pairs grid(std::size_t width) {
  Pairs pairs;
  for (std::size_t i = 0; i + width < count; ++i) pairs.emplace_back(i, i + width);
  for (std::size_t i = 1; i < count; ++i) {
    if (i % width != 0) pairs.emplace_back(i - 1, i);
  }
  return pairs;
}

Pairs fans() {
  Pairs pairs;
  for (std::size_t i = count / 2 + 1; i < count; ++i) pairs.emplace_back(count / 2, i);
  for (std::size_t i = 0; i < count / 2; ++i) pairs.emplace_back(i, count / 2);
  return pairs;
}

void link_and_run(const Pairs& pairs) {
  Gate gate;
  std::vector<JobHandle> jobs;
  std::vector<std::size_t> turns(count);
  std::size_t turn = 0;
  jobs.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    jobs.push_back(schedule({.after = gate.handle()}, [&, i] { turns[i] = ++turn; }));
  const JobHandle all = combine(jobs);
  for (const auto& [from, to] : pairs) ASSERT_EQ(jobs[to].add_dependency(jobs[from]), Link::added);
  EXPECT_EQ(jobs.front().add_dependency(jobs.back()), Link::would_cycle);
  gate.open();
  all.wait();
  EXPECT_TRUE(std::ranges::all_of(pairs, [&](auto pair) { return turns[pair.first] < turns[pair.second]; }));
}

TEST(LateLinks, ChainsLaddersGridsAndFansMayBeLinkedInAnyOrder) {
  const CheckedScheduler scheduler(0);
  std::mt19937 random(1);
  for (Pairs pairs : {grid(1), grid(2), grid(side), fans()}) {
    link_and_run(pairs);
    std::ranges::reverse(pairs);
    link_and_run(pairs);
    std::ranges::shuffle(pairs, random);
    link_and_run(pairs);
  }
}

TEST(LateLinks, ExactlyThoseThatWouldCloseACycleAreRefused) {
  constexpr std::size_t size = 48;
  const CheckedScheduler scheduler(0);
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    Gate gate;
    std::vector<JobHandle> jobs{schedule({.after = gate.handle()}, nothing)};
    std::vector<std::bitset<size>> ancestors{1};  // Each includes the job itself.
    for (int step = 0; step < 300; ++step) {
      const std::size_t from = random() % jobs.size();
      const std::size_t to = random() % jobs.size();
      if (jobs.size() < size && random() % 3 == 0) {
        const bool follows = random() % 2 == 0;
        ancestors.push_back((follows ? ancestors[from] : 0) | std::bitset<size>().set(jobs.size()));
        jobs.push_back(schedule({.after = follows ? jobs[from] : gate.handle()}, nothing));
      } else if (ancestors[from][to]) {
        ASSERT_EQ(jobs[to].add_dependency(jobs[from]), Link::would_cycle);
      } else {
        ASSERT_EQ(jobs[to].add_dependency(jobs[from]), Link::added);
        for (std::bitset<size>& set : ancestors) set |= set[to] ? ancestors[from] : 0;
      }
    }
    gate.open();
    wait_all();
  }
}

TEST(LateLinks, ACycleThroughAFutureThatAContinuationReturnedIsRefused) {
  const CheckedScheduler scheduler(0);
  Promise<void> start;
  Gate gate;
  Future<void> inner = async({.after = schedule({.after = gate.handle()}, nothing)}, nothing);
  const Future<void> outer = start.get_future().then([&] { return inner; });
  const JobHandle last = schedule({.after = gate.handle()}, nothing);
  EXPECT_EQ(last.add_dependency(outer.handle()), Link::added);
  start.set_value();
  EXPECT_TRUE(stays_pending(outer.handle()));
  EXPECT_EQ(inner.handle().add_dependency(last), Link::would_cycle);
  gate.open();
  EXPECT_TRUE(runs(last));
}

}  // namespace weft::test::late_links_test
