// Algorithms on top of parallel loops. The rules at the head of <weft/loops.hpp> hold for all of them.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "weft/detail/atomic.hpp"
#include "weft/detail/pool_vector.hpp"
#include "weft/detail/quicksort.hpp"
#include "weft/loops.hpp"

namespace weft {
namespace detail {

/// The pieces of a reduce or scan. They must not depend on the number of workers.
constexpr std::size_t reproducible_chunks(std::size_t count, std::size_t grain) {
  return count == 0 ? 0 : std::clamp<std::size_t>(count / std::max<std::size_t>(grain, 1), 1, max_chunks);
}

/// Optional, because a vector of bool could not be written by several threads. Small ones always take a block
/// of the same size, so that the pool stays warm when the count changes.
template <class T>
PoolVector<std::optional<T>> make_partial_results(std::size_t count) {
  PoolVector<std::optional<T>> results;
  results.reserve(sizeof(T) <= 256 ? max_chunks + 1 : count);
  results.resize(count);
  return results;
}

template <class Iterator>
Iterator advanced(Iterator first, std::size_t steps) {
  return std::next(first, static_cast<std::iter_difference_t<Iterator>>(steps));
}

template <class Items>
concept IndexedRange = std::ranges::random_access_range<Items> && std::ranges::sized_range<Items>;

template <class Combine, class T>
concept Combiner = std::convertible_to<std::invoke_result_t<Combine&, T, T>, T>;

[[noreturn]] WEFT_API void abort_short_output(std::size_t input_size, std::size_t output_size);

}  // namespace detail

inline namespace WEFT_EXCEPTION_MODE {

/// Calls `body(element)` once for each element from `first` up to `last`. Without random access it first
/// walks them once to note where they are.
template <std::forward_iterator Iterator, std::sentinel_for<Iterator> End,
          std::invocable<std::iter_reference_t<Iterator>> Body>
void parallel_for_each(Iterator first, End last, const LoopOptions& options, Body&& body) {
  if constexpr (std::random_access_iterator<Iterator>) {
    parallel_for(std::ranges::distance(first, last), options,
                 [&](std::size_t i) { body(first[static_cast<std::iter_difference_t<Iterator>>(i)]); });
  } else {
    detail::PoolVector<Iterator> places;
    for (; first != last; ++first) places.push_back(first);
    parallel_for(places.size(), options, [&](std::size_t i) { body(*places[i]); });
  }
}

/// The same, with default options.
template <std::forward_iterator Iterator, std::sentinel_for<Iterator> End,
          std::invocable<std::iter_reference_t<Iterator>> Body>
void parallel_for_each(Iterator first, End last, Body&& body) {
  parallel_for_each(first, last, LoopOptions{}, body);
}

/// The same, over a range.
template <std::ranges::forward_range Items, std::invocable<std::ranges::range_reference_t<Items>> Body>
void parallel_for_each(Items&& items, const LoopOptions& options, Body&& body) {
  parallel_for_each(std::ranges::begin(items), std::ranges::end(items), options, body);
}

/// The same, over a range and with default options.
template <std::ranges::forward_range Items, std::invocable<std::ranges::range_reference_t<Items>> Body>
void parallel_for_each(Items&& items, Body&& body) {
  parallel_for_each(items, LoopOptions{}, body);
}

/// Folds each piece with `fold(Range, identity)`, and combines the results in order. The pieces depend only
/// on `count` and the grain, so the result has the same bits under every schedule and number of workers.
template <detail::LoopCount Count, std::copy_constructible T, std::invocable<Range, T> Fold,
          detail::Combiner<T> Combine>
[[nodiscard]] T parallel_reduce(Count count, const LoopOptions& options, T identity, Fold&& fold,
                                Combine&& combine) {
  static_assert(std::same_as<std::invoke_result_t<Fold&, Range, T>, T>,
                "weft: a fold must return exactly the identity's type (write 0.0 to sum doubles, not 0)");
  const std::size_t size = detail::to_size(count);
  auto parts = detail::make_partial_results<T>(detail::reproducible_chunks(size, options.grain));
  auto fold_part = [&](Range range) { parts[range.chunk].emplace(fold(range, T(identity))); };
  detail::run_typed_loop(fold_part, size, parts.size(), options);
  if (parts.empty()) return identity;

  for (std::size_t i = 1; i < parts.size(); ++i) {
    T sum = combine(std::move(*parts[0]), std::move(*parts[i]));
    parts[0].emplace(std::move(sum));
  }
  return std::move(*parts[0]);
}

/// The same, with default options.
template <detail::LoopCount Count, std::copy_constructible T, std::invocable<Range, T> Fold,
          detail::Combiner<T> Combine>
[[nodiscard]] T parallel_reduce(Count count, T identity, Fold&& fold, Combine&& combine) {
  return parallel_reduce(count, LoopOptions{}, std::move(identity), fold, combine);
}

/// Writes to each output the combination of the inputs up to and including its own. `output` may be `input`;
/// if it is shorter, that is `no_value`. The result is reproducible as `parallel_reduce`'s is.
template <detail::IndexedRange Input, detail::IndexedRange Output, std::copyable T,
          detail::Combiner<T> Combine>
void parallel_scan(Input&& input, Output&& output, const LoopOptions& options, T identity,
                   Combine&& combine) {
  const auto size = static_cast<std::size_t>(std::ranges::size(input));
  const auto room = static_cast<std::size_t>(std::ranges::size(output));
  if (room < size) detail::abort_short_output(size, room);
  const std::size_t chunks = detail::reproducible_chunks(size, options.grain);
  const auto inputs = std::ranges::begin(input);
  const auto outputs = std::ranges::begin(output);

  auto before = detail::make_partial_results<T>(chunks + 1);
  before[0] = identity;

  // The first pass sums each chunk. While the chunks before one are all finished, it also writes that one's
  // outputs, which spares it the second pass. Either way the same values are combined in the same order.
  detail::Atomic<std::size_t> finished{0};
  auto sum_chunk = [&](Range range) {
    T own = identity;
    auto item = detail::advanced(inputs, range.begin);
    if (finished != range.chunk) {
      if (range.end == size) return;
      for (std::size_t i = range.begin; i != range.end; ++i, ++item) own = combine(std::move(own), *item);
      before[range.chunk + 1] = std::move(own);
      return;
    }
    T sum = *before[range.chunk];
    auto result = detail::advanced(outputs, range.begin);
    for (std::size_t i = range.begin; i != range.end; ++i, ++item, ++result) {
      own = combine(std::move(own), *item);
      sum = combine(std::move(sum), *item);
      *result = sum;
    }
    before[range.chunk + 1] = static_cast<T>(combine(std::move(*before[range.chunk]), std::move(own)));
    finished = range.chunk + 1;
  };
  detail::run_typed_loop(sum_chunk, size, chunks, options);
  const std::size_t first_left = finished;
  if (first_left == chunks) return;
  for (std::size_t i = first_left + 1; i < chunks; ++i)
    before[i] = static_cast<T>(combine(T(*before[i - 1]), std::move(*before[i])));

  auto scan_chunk = [&](Range range) {
    if (range.chunk < first_left) return;
    T sum = std::move(*before[range.chunk]);
    auto item = detail::advanced(inputs, range.begin);
    auto result = detail::advanced(outputs, range.begin);
    for (std::size_t i = range.begin; i != range.end; ++i, ++item, ++result) {
      sum = combine(std::move(sum), *item);
      *result = sum;
    }
  };
  detail::run_typed_loop(scan_chunk, size, chunks, options);
}

/// The same, with default options.
template <detail::IndexedRange Input, detail::IndexedRange Output, std::copyable T,
          detail::Combiner<T> Combine>
void parallel_scan(Input&& input, Output&& output, T identity, Combine&& combine) {
  parallel_scan(input, output, LoopOptions{}, std::move(identity), combine);
}

/// Sorts in place in O(n log n). It is not stable, but equal elements end up alike under every schedule.
template <detail::IndexedRange Items, class Less = std::less<>>
  requires std::sortable<std::ranges::iterator_t<Items>, Less>
void parallel_sort(Items&& items, const LoopOptions& options, Less less = {}) {
  constexpr std::size_t default_grain = 512;
  const auto size = static_cast<std::size_t>(std::ranges::size(items));
  const auto first = std::ranges::begin(items);
  const auto last = detail::advanced(first, size);
  const std::size_t grain = options.grain != 0 ? options.grain : default_grain;
  // A loop of one item, which gives the joins their name and priority.
  parallel_for(1, {options.name, options.priority}, [&](std::size_t) {
    if (std::is_sorted(first, last, std::ref(less))) return;
    detail::quicksort(first, last, less, grain, 2 * static_cast<int>(std::bit_width(size)));
  });
}

/// The same, with default options.
template <detail::IndexedRange Items, class Less = std::less<>>
  requires std::sortable<std::ranges::iterator_t<Items>, Less>
void parallel_sort(Items&& items, Less less = {}) {
  parallel_sort(items, LoopOptions{}, std::move(less));
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
