// Parallel loops with default options, and the algorithms built on them.
#pragma once

#include <functional>
#include <numeric>
#include <thread>
#include <type_traits>
#include <vector>

#include "harness/runtime.hpp"
#include "harness/work.hpp"

namespace bench {

/// Microseconds a loop, for `Loops` loops in a row over items that cost about a nanosecond each.
template <std::size_t Items, int Loops>
double for_uniform(HasLoops auto& runtime) {
  static Floats<Items> data;
  auto run = [&] {
    for (int loop = 0; loop < Loops; ++loop) {
      runtime.parallel_for(Items, [](std::size_t begin, std::size_t end) { data.update(begin, end); });
    }
  };
  return median_ns([] { data.reset(); }, run, [] { check(data.updated(Loops), "for_uniform"); }) / Loops /
         1e3;
}

/// Where the costly items of an uneven loop lie.
enum class Heavy { at_front, in_middle, at_back, at_random };

/// Milliseconds for a loop in which one item in twenty costs a hundred times more than the others.
template <Heavy Where>
double for_uneven(HasLoops auto& runtime) {
  constexpr std::size_t items = 20'000, heavy_items = items / 20;
  constexpr int light_steps = steps_per_100ns * 17 / 10;
  auto is_heavy = [](std::size_t i) {
    if (Where == Heavy::at_front) return i < heavy_items;
    if (Where == Heavy::in_middle) return i >= items / 2 && i < items / 2 + heavy_items;
    if (Where == Heavy::at_back) return i >= items - heavy_items;
    return scramble(i) % items < heavy_items;
  };
  std::vector<std::uint64_t> out(items);
  auto body = [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i)
      out[i] += churn(i, is_heavy(i) ? 100 * light_steps : light_steps);
  };
  body(0, items);
  const auto expected = out;
  auto run = [&] { runtime.parallel_for(items, body); };
  return median_ns([&] { out.assign(items, 0); }, run, [&] { check(out == expected, "for_uneven"); }) / 1e6;
}

/// Milliseconds for some cheap loops and then a costly one, in which each thread has four items that block
/// for 5 ms. If `Wrapped`, the runtime sees one type of body for both.
template <bool Wrapped>
double for_mixed(HasLoops auto& runtime, unsigned threads) {
  constexpr std::size_t cheap_items = 4'096;
  constexpr int cheap_loops = 20;
  const std::size_t costly_items = std::size_t{4} * threads;
  static Floats<cheap_items> data;
  auto loop = [&](std::size_t items, auto body) {
    using Body = std::conditional_t<Wrapped, std::function<void(std::size_t, std::size_t)>, decltype(body)>;
    runtime.parallel_for(items, Body(body));
  };
  auto run = [&] {
    for (int i = 0; i < cheap_loops; ++i)
      loop(cheap_items, [](std::size_t begin, std::size_t end) { data.update(begin, end); });
    loop(costly_items, [](std::size_t begin, std::size_t end) {
      for (; begin < end; ++begin) {
        std::this_thread::sleep_for(5ms);
        Tally::add();
      }
    });
  };
  auto prepare = [] {
    data.reset();
    Tally::reset();
  };
  auto verify = [&] { check(data.updated(cheap_loops) && Tally::total() == costly_items, "for_mixed"); };
  return median_ns(prepare, run, verify) / 1e6;
}

/// Microseconds an outer loop.
double for_nested(HasLoops auto& runtime) {
  constexpr int runs = 100;
  constexpr std::size_t outer = 64, inner = 2'048;
  static Floats<outer * inner> data;
  auto rows = [&](std::size_t first_row, std::size_t last_row) {
    for (std::size_t row = first_row; row < last_row; ++row) {
      runtime.parallel_for(inner, [base = row * inner](std::size_t begin, std::size_t end) {
        data.update(base + begin, base + end);
      });
    }
  };
  auto run = [&] {
    for (int i = 0; i < runs; ++i) runtime.parallel_for(outer, rows);
  };
  return median_ns([] { data.reset(); }, run, [] { check(data.updated(runs), "for_nested"); }) / runs / 1e3;
}

inline std::vector<std::uint64_t> random_numbers(std::size_t count) {
  std::vector<std::uint64_t> numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = scramble(i);
  return numbers;
}

BENCH_BODY std::uint64_t add_squares(std::span<const std::uint64_t> numbers, std::uint64_t sum) {
  for (const std::uint64_t number : numbers) sum += number * number;
  return sum;
}

/// Microseconds for a million numbers.
double reduce(HasReduce auto& runtime) {
  const auto numbers = random_numbers(1'000'000);
  auto fold = [&](std::size_t begin, std::size_t end, std::uint64_t sum) {
    return add_squares(std::span(numbers).subspan(begin, end - begin), sum);
  };
  auto compute = [&] { return runtime.reduce(numbers.size(), fold); };
  return median_ns_to_compute(add_squares(numbers, 0), "reduce", compute) / 1e3;
}

/// Microseconds for a million numbers.
double scan(HasScan auto& runtime) {
  auto in = random_numbers(1'000'000);
  std::vector<std::uint64_t> out, expected(in.size());
  std::inclusive_scan(in.begin(), in.end(), expected.begin());
  auto run = [&] { runtime.scan(in, out); };
  return median_ns([&] { out.assign(in.size(), 0); }, run, [&] { check(out == expected, "scan"); }) / 1e3;
}

/// Milliseconds for 500,000 numbers.
double sort(HasSort auto& runtime) {
  const auto unsorted = random_numbers(500'000);
  std::vector<std::uint64_t> numbers, expected = unsorted;
  std::ranges::sort(expected);
  auto run = [&] { runtime.sort(numbers); };
  return median_ns([&] { numbers = unsorted; }, run, [&] { check(numbers == expected, "sort"); }) / 1e6;
}

}  // namespace bench
