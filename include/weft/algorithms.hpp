// Algorithms on top of parallel loops. The rules at the head of <weft/loops.hpp> hold for all of them.
//
// Numbers behind writable proxies, such as the bits of a std::vector<bool>, may share words. A call that
// could write to them runs as one piece.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>

#include "weft/detail/element_types.hpp"
#include "weft/detail/partial_results.hpp"
#include "weft/detail/pool_vector.hpp"
#include "weft/detail/quicksort.hpp"
#include "weft/detail/wrong_callable.hpp"
#include "weft/loops.hpp"

namespace weft {
namespace detail {

template <class Iterator>
Iterator advanced(Iterator first, std::size_t steps) {
  return first + static_cast<std::iter_difference_t<Iterator>>(steps);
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
  const LoopOptions loop = detail::options_to_write<Iterator>(options);
  // The result is handed on so that parallel_for can check its type.
  if constexpr (std::random_access_iterator<Iterator>) {
    parallel_for(std::ranges::distance(first, last), loop, [&](std::size_t i) -> decltype(auto) {
      return std::invoke(body, first[static_cast<std::iter_difference_t<Iterator>>(i)]);
    });
  } else {
    detail::PoolVector<Iterator> places;
    for (; first != last; ++first) places.push_back(first);
    parallel_for(places.size(), loop,
                 [&](std::size_t i) -> decltype(auto) { return std::invoke(body, *places[i]); });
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

/// These only say what is wrong with the body.
template <std::ranges::forward_range Items, class Body>
  requires(!std::invocable<Body, std::ranges::range_reference_t<Items>>)
void parallel_for_each(Items&&, const LoopOptions&, Body&&) {
  static_assert(
      detail::is_accepted<Body>,
      "weft: the body of parallel_for_each takes one item of the range; for an index use parallel_for");
}
template <std::ranges::forward_range Items, class Body>
  requires(!std::invocable<Body, std::ranges::range_reference_t<Items>>)
void parallel_for_each(Items&& items, Body&& body) {
  parallel_for_each(items, LoopOptions{}, std::forward<Body>(body));
}

/// Folds each piece with `fold(Range, identity)`, and combines neighbouring results, perhaps on several
/// threads at once. The pieces and their grouping depend only on `count`, the grain and the identity's type
/// and size, so the result has the same bits under every schedule and number of workers.
template <detail::LoopCount Count, std::copy_constructible T, std::invocable<Range, T> Fold,
          detail::Combiner<T> Combine>
[[nodiscard]] T parallel_reduce(Count count, const LoopOptions& options, T identity, Fold&& fold,
                                Combine&& combine) {
  static_assert(std::same_as<std::invoke_result_t<Fold&, Range, T>, T>,
                "weft: a fold must return exactly the identity's type (write 0.0 to sum doubles, not 0)");
  detail::check_combine<Combine, T>();
  const std::size_t size = detail::to_size(count);
  auto parts = detail::make_partial_results<T>(detail::reduce_chunks(size, options.grain, identity));
  auto fold_part = [&](Range range) {
    parts[range.chunk].value.emplace(fold(range, T(identity)));
    if constexpr (!detail::SmallValue<T>) detail::combine_up_tree(parts, range.chunk, combine);
  };
  detail::run_typed_loop(fold_part, size, parts.size(), options);
  if (parts.empty()) return identity;

  // One pass over small values costs less than a tree's atomic updates.
  if constexpr (detail::SmallValue<T>) {
    for (std::size_t i = 1; i < parts.size(); ++i) detail::combine_into(parts[0], parts[i], combine);
  }
  return std::move(*parts[0].value);
}

/// The same, with default options.
template <detail::LoopCount Count, std::copy_constructible T, std::invocable<Range, T> Fold,
          detail::Combiner<T> Combine>
[[nodiscard]] T parallel_reduce(Count count, T identity, Fold&& fold, Combine&& combine) {
  return parallel_reduce(count, LoopOptions{}, std::move(identity), fold, combine);
}

/// Writes to each output the combination of the inputs up to and including its own. `output` may be `input`;
/// if it is shorter, that is `no_value`. An identity that is too narrow a number is widened, so `0` will do
/// for floats. The result is reproducible as `parallel_reduce`'s is.
template <detail::IndexedRange Input, detail::IndexedRange Output, std::copyable T,
          detail::Combiner<T> Combine>
void parallel_scan(Input&& input, Output&& output, const LoopOptions& options, T identity,
                   Combine&& combine) {
  using Item = std::ranges::range_value_t<Input>;
  using Operand = typename detail::ScanOperand<T, Item, Combine&>::type;
  using Sum = detail::ScanSum<Operand, std::ranges::range_value_t<Output>>;
  detail::check_combine<Combine, Operand>();
  const auto size = static_cast<std::size_t>(std::ranges::size(input));
  const auto room = static_cast<std::size_t>(std::ranges::size(output));
  if (room < size) detail::abort_short_output(size, room);
  const std::size_t chunks = detail::scan_chunks<Sum>(
      size, detail::options_to_write<std::ranges::iterator_t<Output>>(options).grain);
  const auto inputs = std::ranges::begin(input);
  const auto outputs = std::ranges::begin(output);
  const auto zero = static_cast<Sum>(std::move(identity));
  const auto add_item = [&](Sum& sum, const auto& item) {
    if constexpr (!std::same_as<Sum, T> && detail::Arithmetic<Item>) {
      sum = static_cast<Sum>(combine(Sum{sum}, static_cast<Sum>(static_cast<Item>(*item))));
    } else {
      sum = static_cast<Sum>(combine(std::move(sum), *item));
    }
  };

  // A raised flag says that the value is the sum of all earlier chunks, and that their outputs are written.
  auto before = detail::make_partial_results<Sum>(chunks + 1);
  before[0].value = zero;
  before[0].flag() = true;

  // The first pass sums each chunk. While the chunks before one are all finished, it also writes that one's
  // outputs, which spares it the second pass. Either way the same values are combined in the same order.
  auto sum_chunk = [&](Range range) {
    Sum own = zero;
    auto item = detail::advanced(inputs, range.begin);
    auto& start = before[range.chunk];
    auto& next = before[range.chunk + 1];
    if (!start.flag()) {
      if (range.end == size) return;
      for (std::size_t i = range.begin; i != range.end; ++i, ++item) add_item(own, item);
      next.value = std::move(own);
      return;
    }
    Sum sum = *start.value;
    auto result = detail::advanced(outputs, range.begin);
    for (std::size_t i = range.begin; i != range.end; ++i, ++item, ++result) {
      add_item(own, item);
      add_item(sum, item);
      detail::write_through(result, sum);
    }
    next.value = static_cast<Sum>(combine(std::move(*start.value), std::move(own)));
    start.value.reset();
    next.flag() = true;
  };
  detail::run_typed_loop(sum_chunk, size, chunks, options);
  std::size_t first_left = 0;
  while (first_left != chunks && before[first_left + 1].flag()) ++first_left;
  if (first_left == chunks) return;
  for (std::size_t i = first_left + 1; i < chunks; ++i)
    before[i].value = static_cast<Sum>(combine(Sum(*before[i - 1].value), std::move(*before[i].value)));

  auto scan_chunk = [&](Range range) {
    if (range.chunk < first_left) return;
    Sum sum = std::move(*before[range.chunk].value);
    auto item = detail::advanced(inputs, range.begin);
    auto result = detail::advanced(outputs, range.begin);
    for (std::size_t i = range.begin; i != range.end; ++i, ++item, ++result) {
      add_item(sum, item);
      detail::write_through(result, sum);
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

/// Sorts in place in O(n log n), with a comparison and a projection as `std::ranges::sort` takes them. It is
/// not stable, but equal elements end up alike under every schedule.
template <detail::IndexedRange Items, class Less = std::less<>, class Projection = std::identity>
  requires std::sortable<std::ranges::iterator_t<Items>, Less, Projection>
void parallel_sort(Items&& items, const LoopOptions& options, Less less = {}, Projection projection = {}) {
  constexpr std::size_t default_grain = 512;
  const auto size = static_cast<std::size_t>(std::ranges::size(items));
  const auto first = std::ranges::begin(items);
  const auto last = detail::advanced(first, size);
  const std::size_t chosen_grain = detail::options_to_write<std::ranges::iterator_t<Items>>(options).grain;
  const std::size_t grain = chosen_grain != 0 ? chosen_grain : default_grain;
  const auto precedes = [&]<class A, class B>(A&& a, B&& b) -> bool {
    return static_cast<bool>(std::invoke(less, std::invoke(projection, std::forward<A>(a)),
                                         std::invoke(projection, std::forward<B>(b))));
  };
  // A loop of one item, which gives the joins their name and priority.
  parallel_for(1, {options.name, options.priority}, [&](std::size_t) {
    if (std::ranges::is_sorted(first, last, precedes)) return;
    detail::quicksort(first, last, precedes, grain, 2 * static_cast<int>(std::bit_width(size)));
  });
}

/// The same, with default options.
template <detail::IndexedRange Items, class Less = std::less<>, class Projection = std::identity>
  requires std::sortable<std::ranges::iterator_t<Items>, Less, Projection>
void parallel_sort(Items&& items, Less less = {}, Projection projection = {}) {
  parallel_sort(items, LoopOptions{}, std::move(less), std::move(projection));
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
