#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::algorithms_test {

WEFT_SUITE(Algorithms);

std::vector<int> random_numbers(std::size_t count, unsigned limit) {
  std::mt19937 random(limit);
  std::vector<int> numbers(count);
  for (int& number : numbers) {
    number = static_cast<int>(random() % limit);
  }
  return numbers;
}

TEST_P(Algorithms, ForEachVisitsARangeOrAPairOfIterators) {
  const auto increment = [](int& value) { ++value; };
  std::vector<int> values(1000);
  parallel_for_each(values, increment);
  parallel_for_each(values, {.grain = 7}, increment);
  parallel_for_each(values.begin(), values.begin() + 400, increment);
  parallel_for_each(values.begin() + 400, values.end(), {.name = "rest"}, increment);
  parallel_for_each(values.end(), values.end(), increment);
  EXPECT_EQ(values, std::vector<int>(1000, 3));
}

char letter(std::size_t i) { return static_cast<char>('a' + (i % 26)); }

// Concatenation does not commute, so any piece out of order shows.
TEST_P(Algorithms, ReduceCombinesInOrder) {
  const auto fold = [](Range range, std::string text) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      text += letter(i);
    }
    return text;
  };
  const auto combine = [](const std::string& left, const std::string& right) { return left + right; };
  for (const std::size_t count : {0U, 1U, 2U, 5003U}) {
    const std::string expected = fold({.begin = 0, .end = count, .slot = 0, .chunk = 0}, "");
    EXPECT_EQ(parallel_reduce(count, std::string(), fold, combine), expected);
    for (const std::size_t grain : {std::size_t{1}, std::size_t{100}, SIZE_MAX}) {
      EXPECT_EQ(parallel_reduce(count, {.grain = grain}, std::string(), fold, combine), expected);
    }
  }
}

TEST_P(Algorithms, ReduceOfNothingIsTheIdentityAndHugeCountsAreWhole) {
  const auto length = [](Range range, std::size_t sum) { return sum + (range.end - range.begin); };
  EXPECT_EQ(parallel_reduce(-5, std::size_t{1}, length, std::multiplies<>()), 1U);
  constexpr std::size_t count = (std::size_t{1} << 33) + 1;
  EXPECT_EQ(parallel_reduce(count, std::size_t{0}, length, std::plus<>()), count);
}

TEST_P(Algorithms, ScanIsInclusiveAndMayBeInPlace) {
  for (const std::size_t count : {0U, 1U, 2U, 1000U, 50'021U}) {
    std::vector<int> input = random_numbers(count, 100);
    std::vector<int> expected(count);
    std::partial_sum(input.begin(), input.end(), expected.begin());
    std::vector<int> output(count);
    parallel_scan(input, output, 0, std::plus<>());
    EXPECT_EQ(output, expected);
    parallel_scan(input, input, {.grain = 3}, 0, std::plus<>());
    EXPECT_EQ(input, expected);
  }
}

TEST_P(Algorithms, ScanKeepsItsOperandsInOrder) {
  std::vector<int> values = random_numbers(10'000, 3);
  const auto latest_non_zero = [](int earlier, int later) { return later != 0 ? later : earlier; };
  std::vector<int> expected(values.size());
  std::partial_sum(values.begin(), values.end(), expected.begin(), latest_non_zero);
  parallel_scan(values, values, {.grain = 1}, 0, latest_non_zero);
  EXPECT_EQ(values, expected);
}

/// The bits of a float sum and of each of its prefixes, which any change of grouping alters.
std::vector<std::uint32_t> float_sums(const Config& config, std::size_t grain) {
  const CheckedScheduler scheduler(config);
  std::vector<float> values;
  for (const int number : random_numbers(30'011, 1'000'000)) {
    values.push_back(static_cast<float>(number) / 7.0F);
  }
  const auto fold = [&](Range range, float sum) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      sum += values[i];
    }
    return sum;
  };
  const float total = parallel_reduce(values.size(), {.grain = grain}, 0.0F, fold, std::plus<>());
  parallel_scan(values, values, {.grain = grain}, 0.0F, std::plus<>());
  values.push_back(total);
  std::vector<std::uint32_t> bits(values.size());
  std::ranges::transform(values, bits.begin(), [](float sum) { return std::bit_cast<std::uint32_t>(sum); });
  return bits;
}

TEST(Determinism, ReduceAndScanGiveTheSameBitsForEveryWorkerCountAndSchedule) {
  for (const std::size_t grain : {0U, 37U}) {
    const std::vector<std::uint32_t> serial = float_sums(with_workers(0), grain);
    for (const unsigned workers : {1U, 2U, 7U}) {
      Config config = with_workers(workers);
      EXPECT_EQ(float_sums(config, grain), serial);
      config.shuffle_seed = workers;
      EXPECT_EQ(float_sums(config, grain), serial);
    }
  }
}

TEST_P(Algorithms, SortHandlesAwkwardInputs) {
  const std::size_t count = scaled(200'000);
  std::vector<int> ascending(count);
  std::iota(ascending.begin(), ascending.end(), 0);
  const std::vector<int> descending(ascending.rbegin(), ascending.rend());
  std::vector<int> organ_pipe = ascending;
  organ_pipe.insert(organ_pipe.end(), descending.begin(), descending.end());

  for (std::vector<int> values :
       {random_numbers(0, 1), random_numbers(1, 9), random_numbers(count, 1), random_numbers(count, 3),
        random_numbers(count, 1'000'000), ascending, descending, organ_pipe}) {
    std::vector<int> expected = values;
    std::ranges::sort(expected);
    parallel_sort(values);
    EXPECT_EQ(values, expected);
  }
}

TEST_P(Algorithms, SortTakesOptionsAComparisonAndMoveOnlyElements) {
  using Box = std::unique_ptr<int>;
  std::vector<int> numbers = random_numbers(5000, 1000);
  std::vector<Box> boxes;
  boxes.reserve(numbers.size());
  for (const int number : numbers) {
    boxes.push_back(std::make_unique<int>(number));
  }
  parallel_sort(boxes, {.grain = 1}, [](const Box& left, const Box& right) { return *left > *right; });
  parallel_sort(numbers, std::greater<>());
  EXPECT_TRUE(std::ranges::is_sorted(numbers, std::greater<>()));
  EXPECT_TRUE(std::ranges::equal(boxes, numbers, {}, [](const Box& box) { return *box; }));
}

#if WEFT_EXCEPTIONS
TEST_P(Algorithms, ReduceRethrows) {
  const auto fold = [](Range range, const std::string& text) {
    if (range.end == 1000) {
      throw std::runtime_error("last piece");
    }
    return text + std::string(100, 'x');  // On the heap, so that a leaked partial result is noticed.
  };
  EXPECT_EQ(thrown_by([&] { (void)parallel_reduce(1000, {.grain = 1}, std::string(), fold, std::plus<>()); }),
            "last piece");
}
#endif

}  // namespace weft::test::algorithms_test
