// Reduce and scan of values that are costly to copy.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::large_values_test {

WEFT_SUITE(LargeValues);

template <class T>
int chunks_in_reduce(std::size_t count, const T& identity, std::size_t grain = 0) {
  std::atomic<int> chunks = 0;
  const auto fold = [&](Range, T value) {
    ++chunks;
    return value;
  };
  (void)parallel_reduce(count, {.grain = grain}, identity, fold, [](T left, const T&) { return left; });
  return chunks;
}

TEST_P(LargeValues, TheLargerTheIdentityTheFewerTheChunks) {
  using Bins = std::vector<unsigned>;
  constexpr std::size_t count = 1 << 24;
  EXPECT_EQ(chunks_in_reduce(count, 0.0), 256);
  EXPECT_EQ(chunks_in_reduce(count, Bins(256)), 64);
  EXPECT_EQ(chunks_in_reduce(count, Bins(256), 1), 256);
  EXPECT_EQ(chunks_in_reduce(count, Bins(1 << 20)), 8);
  EXPECT_EQ(chunks_in_reduce(count, std::pair(0, std::vector<Bins>(4, Bins(1 << 18)))), 8);
  EXPECT_EQ(chunks_in_reduce(count, std::map<int, Bins>{{0, Bins(1 << 20)}}), 8);
  EXPECT_EQ(chunks_in_reduce(count * 100, Bins(1 << 16)), 64);
}

TEST_P(LargeValues, AStructShowsTheSizeOfItsMembers) {
  struct Histogram {
    unsigned bits : 4 = 0;
    std::string name;
    std::vector<unsigned> bins;
  };
  struct Nested {
    Histogram histogram;
    std::optional<double> mean;
  };
  EXPECT_EQ(chunks_in_reduce(1 << 24, Nested{{0, "", std::vector<unsigned>(1 << 20)}, {}}), 8);
  EXPECT_EQ(chunks_in_reduce(1 << 24, Nested()), 64);
}

TEST_P(LargeValues, AStructThatCannotBeTakenApartIsStillReduced) {
  struct Base {
    std::string name;
  };
  struct Derived : Base {
    int count;
  };
  struct WithUnion {
    std::string name;
    union {
      int whole;
      float real;
    };
  };
  struct WithArray {
    std::string name;
    int counts[3];
  };
  static int shared = 0;
  struct WithReference {
    std::string name;
    int& count = shared;
  };
  struct Tree {
    std::vector<Tree> children;
  };
  struct Wide {
    std::string a, b, c, d, e, f, g, h;
  };
  const auto all_get_64 = [](const auto&... value) { return ((chunks_in_reduce(1000, value) == 64) && ...); };
  EXPECT_TRUE(all_get_64(Derived(), WithUnion(), WithArray(), WithReference(), Tree(), Wide()));
}

/// Shows nothing of its size, and counts how many of it live.
class Tally {
 public:
  explicit Tally(Occupancy& alive) : alive_(&alive) { alive_->enter(); }
  Tally(const Tally& other) : items(other.items), alive_(other.alive_) { alive_->enter(); }
  Tally& operator=(const Tally&) = default;
  ~Tally() { alive_->leave(); }

  std::size_t items = 0;

 private:
  Occupancy* alive_;
};

Tally add(const Tally& left, const Tally& right) {
  Tally sum = left;
  sum.items += right.items;
  return sum;
}

TEST(PartialValues, AThreadThatReducesKeepsOneForEachLevel) {
  const CheckedScheduler scheduler(0);
  Occupancy alive;
  const auto fold = [](Range range, Tally tally) {
    tally.items += range.end - range.begin;
    return tally;
  };
  EXPECT_EQ(parallel_reduce(100'000, {.grain = 1}, Tally(alive), fold, add).items, 100'000U);
  EXPECT_LE(alive.peak(), 8 + 4);
}

TEST_P(LargeValues, ScanKeepsFarFewerThanItWrites) {
  Occupancy alive;
  Tally one(alive);
  one.items = 1;
  std::vector<Tally> tallies(250, one);
  parallel_scan(tallies, tallies, Tally(alive), add);
  for (std::size_t i = 0; i < tallies.size(); ++i) ASSERT_EQ(tallies[i].items, i + 1);
  EXPECT_LE(alive.peak(), 250 + 16 + 5 + (3 * 8));
}

/// The result spells out how its operands were grouped.
std::string groupings(const Config& config) {
  const CheckedScheduler scheduler(config);
  const auto group = [](const std::string& a, const std::string& b) { return "(" + a + " " + b + ")"; };
  const auto fold = [](Range range, const std::string&) { return std::to_string(range.begin); };
  std::string all = parallel_reduce(5, std::string(), fold, group);
  all += parallel_reduce(1000, {.grain = 7}, std::string(), fold, group);
  std::vector<std::string> items(100, "x");
  parallel_scan(items, items, std::string(), group);
  for (const std::string& item : items) all += item;
  return all;
}

TEST(PartialValues, AreGroupedAlikeForEveryWorkerCountAndSchedule) {
  const std::string serial = groupings(with_workers(0));
  EXPECT_TRUE(serial.starts_with("(((0 1) (2 3)) 4)"));
  for (const unsigned workers : {1U, 2U, 7U}) {
    Config config = with_workers(workers);
    EXPECT_EQ(groupings(config), serial);
    config.shuffle_seed = workers;
    EXPECT_EQ(groupings(config), serial);
  }
}

}  // namespace weft::test::large_values_test
