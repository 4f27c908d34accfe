// Loops and algorithms with proxies, narrow numbers and unusual callables.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::element_types_test {

WEFT_SUITE(ElementTypes);

TEST_P(ElementTypes, BodiesMayTakeAnIndexAndASlotInAnyClearWay) {
  std::atomic<std::size_t> sum = 0;
  const auto add = [&](std::size_t i, unsigned slot) { sum += slot < slot_count() ? i : 0; };
  parallel_for(100, add);
  parallel_for(100, std::ref(add));
  parallel_for(100, std::function<void(const std::size_t&, const unsigned&)>(add));
  parallel_for(100, [&](auto i, unsigned slot) { add(i, slot); });
  parallel_for(100, std::bind_front([&](int, std::size_t i, unsigned slot) { add(i, slot); }, 0));
  EXPECT_EQ(sum, 5 * 4950U);
}

template <class Index>
constexpr std::size_t largest_index = detail::largest_index<void (*)(Index)>;
static_assert(largest_index<int> == INT32_MAX && largest_index<const std::uint32_t&> == UINT32_MAX);
static_assert(largest_index<std::int8_t> == 127 && largest_index<float> == (1 << 24) - 1);
static_assert(largest_index<std::size_t> == SIZE_MAX && largest_index<Range> == SIZE_MAX);
static_assert(detail::largest_index<void (*)(std::uint16_t, unsigned)> == 65'535);

TEST_P(ElementTypes, ANarrowIndexWillDoIfItHoldsEveryIndex) {
  std::atomic<int> sum = 0;
  const auto add = [&](std::uint8_t i) { sum += i; };
  parallel_for(256, std::ref(add));  // Wrapped only to keep -Wconversion quiet.
  EXPECT_EQ(sum, 255 * 128);
}

TEST(ElementTypesDeathTest, AnIndexTooNarrowForTheCountIsReported) {
  expect_misuse(Kind::no_value, {"\"tiles\"", "257 items", "255", "std::size_t"}, [] {
    const auto body = [](std::uint8_t) {};
    schedule_parallel(257, {.name = "tiles"}, std::ref(body)).wait();
  });
}

static_assert(detail::PackedIterator<std::vector<bool>::iterator>);
static_assert(!detail::PackedIterator<std::vector<bool>::const_iterator> && !detail::PackedIterator<bool*>);
static_assert(!detail::PackedIterator<std::ranges::iterator_t<std::ranges::iota_view<int, int>>>);

TEST_P(ElementTypes, PackedBitsAreAllWritten) {
  for (int round = 0; round < 20; ++round) {
    std::vector<bool> bits(10'007);
    parallel_for_each(bits, {.grain = 1}, [](auto bit) { bit = true; });
    ASSERT_EQ(std::ranges::count(bits, true), 10'007);
    parallel_scan(bits, bits, false, std::bit_xor<>());
    for (std::size_t i = 0; i < bits.size(); ++i) ASSERT_EQ(bits[i], i % 2 == 0);

    std::vector<int> counts(bits.size());
    parallel_scan(bits, counts, 0, std::plus<>());
    ASSERT_EQ(counts.back(), 5004);
  }
}

TEST_P(ElementTypes, ScanWidensANarrowIdentity) {
  std::vector<float> halves(1000, 0.5F);
  parallel_scan(halves, halves, 0, std::plus<>());
  for (std::size_t i = 0; i < halves.size(); ++i) ASSERT_EQ(halves[i], 0.5F * static_cast<float>(i + 1));

  std::vector<double> fine(1000, 1 + 0x1p-30);
  parallel_scan(fine, fine, 0.0F, [](double a, double b) { return a + b; });
  EXPECT_EQ(fine.back(), 1000 * (1 + 0x1p-30));

  std::vector<std::int64_t> ends(1000);
  parallel_scan(std::vector<int>(1000, 1 << 30), ends, 0, std::plus<>());
  EXPECT_EQ(ends.back(), std::int64_t{1000} << 30);
  parallel_scan(ends, ends, 0, [](auto a, auto b) { return std::max(a, b); });
  EXPECT_EQ(ends.back(), std::int64_t{1000} << 30);
}

TEST_P(ElementTypes, ScanKeepsAnIdentityThatHoldsTheInputs) {
  std::vector<int> sums(300);
  parallel_scan(std::vector<std::uint8_t>(300, 1), sums, std::uint8_t{0}, std::plus<>());
  EXPECT_EQ(sums.back(), 300 % 256);
  parallel_scan(std::views::iota(0, 300), sums, false, [](bool a, bool b) { return a || b; });
  EXPECT_EQ(std::reduce(sums.begin(), sums.end()), 299);
}

struct Sprite {
  int depth = 0;
  std::string name;

  [[nodiscard]] bool is_behind(const Sprite& other) const { return depth < other.depth; }
  [[nodiscard]] int height() const { return -depth; }
};

struct Truth {
  operator bool() const { return value; }
  bool value;
};

TEST_P(ElementTypes, SortTakesWhatRangesSortTakes) {
  const auto expect_sorts = [](const auto&... order) {
    std::vector<Sprite> sprites(3001);
    for (std::size_t i = 0; i < sprites.size(); ++i) sprites[i].depth = static_cast<int>(i * 1237 % 3001);
    parallel_sort(sprites, order...);
    EXPECT_TRUE(std::ranges::equal(sprites, std::views::iota(0, 3001), {}, &Sprite::depth));
  };
  expect_sorts(&Sprite::is_behind);
  expect_sorts(std::ranges::less(), &Sprite::depth);
  expect_sorts(LoopOptions{.grain = 8}, std::greater<>(), &Sprite::height);
  expect_sorts([](Sprite& a, Sprite& b) mutable { return Truth{a.depth < b.depth}; });

  std::vector<std::pair<int, int>> pairs{{1, 3}, {2, 1}, {3, 2}};
  parallel_sort(pairs, {}, &std::pair<int, int>::second);
  EXPECT_EQ(pairs, (std::vector<std::pair<int, int>>{{2, 1}, {3, 2}, {1, 3}}));
}

/// Numbers of four bits, two in a byte.
struct NibbleIterator {
  struct Proxy {
    operator int() const { return (*byte >> shift) & 15; }
    const Proxy& operator=(int value) const {
      *byte = static_cast<std::uint8_t>((*byte & ~(15 << shift)) | (value << shift));
      return *this;
    }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads before it writes.
    const Proxy& operator=(const Proxy& other) const { return *this = static_cast<int>(other); }
    friend void swap(Proxy&& a, Proxy&& b) noexcept {
      const int kept = a;
      a = b;
      b = kept;
    }

    std::uint8_t* byte;
    int shift;
  };
  using value_type = int;
  using difference_type = std::ptrdiff_t;

  Proxy operator*() const { return {bytes + (at / 2), at % 2 == 0 ? 0 : 4}; }
  Proxy operator[](difference_type steps) const { return *(*this + steps); }
  NibbleIterator& operator+=(difference_type steps) { return *this = *this + steps; }
  NibbleIterator& operator-=(difference_type steps) { return *this += -steps; }
  NibbleIterator& operator++() { return *this += 1; }
  NibbleIterator& operator--() { return *this -= 1; }
  NibbleIterator operator++(int) { return std::exchange(*this, *this + 1); }
  NibbleIterator operator--(int) { return std::exchange(*this, *this - 1); }
  NibbleIterator operator+(difference_type steps) const { return {bytes, at + steps}; }
  NibbleIterator operator-(difference_type steps) const { return {bytes, at - steps}; }
  friend NibbleIterator operator+(difference_type steps, NibbleIterator from) { return from + steps; }
  difference_type operator-(const NibbleIterator& other) const { return at - other.at; }
  auto operator<=>(const NibbleIterator&) const = default;

  std::uint8_t* bytes = nullptr;
  difference_type at = 0;
};

TEST_P(ElementTypes, SortTakesProxies) {
  std::vector<std::uint8_t> bytes(4000);
  const std::ranges::subrange nibbles(NibbleIterator{bytes.data(), 0}, NibbleIterator{bytes.data(), 8000});
  for (int i = 0; i < 8000; ++i) nibbles[i] = i * 7 % 16;
  parallel_sort(nibbles, {.grain = 1});
  for (int i = 0; i < 8000; ++i) ASSERT_EQ(static_cast<int>(nibbles[i]), i / 500);
}

}  // namespace weft::test::element_types_test
