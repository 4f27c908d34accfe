#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "memory/heap.hpp"
#include "support/fixture.hpp"

namespace weft::test::parallel_memory_test {

WEFT_SUITE(WarmLoops);

std::size_t count_by_halves(std::size_t count) {
  if (count == 1) {
    return 1;
  }
  std::size_t left = 0;
  std::size_t right = 0;
  join([&] { left = count_by_halves(count / 2); }, [&] { right = count_by_halves(count - (count / 2)); });
  return left + right;
}

TEST_P(WarmLoops, LoopsAndJoinsAllocateNothing) {
  const auto length = [](Range range, std::size_t sum) { return sum + (range.end - range.begin); };
  expect_no_allocation_once_warm([&](std::size_t size) {
    std::atomic<std::size_t> total = 0;
    parallel_for(size, [&](std::size_t) { total += count_by_halves(4); });
    total += parallel_reduce(size, {.grain = 1}, std::size_t{0}, length, std::plus<>());
    EXPECT_EQ(total + count_by_halves(size), 6 * size);
  });
}

TEST_P(WarmLoops, ScansAndSortsAllocateNothing) {
  std::vector<std::size_t> numbers(8192);
  expect_no_allocation_once_warm([&](std::size_t size) {
    const std::span used = std::span(numbers).first(size);
    std::ranges::fill(used, 1);
    parallel_scan(used, used, 0, std::plus<>());
    parallel_sort(used, std::greater<>());
    EXPECT_EQ(used.front(), size);
  });
}

TEST_P(WarmLoops, ScopesAllocateNothingForSmallOrLargeCallables) {
  expect_no_allocation_once_warm([](std::size_t size) {
    std::atomic<std::size_t> total = 0;
    const std::array<std::size_t, 40> large{1};
    Scope scope;
    for (std::size_t i = 0; i < size; ++i) {
      scope.spawn([&] { ++total; });
      scope.spawn([&total, large] { total += large[0]; });
    }
    scope.wait();
    EXPECT_EQ(total, 2 * size);
  });
}

}  // namespace weft::test::parallel_memory_test
