// The sort behind parallel_sort: a quicksort whose halves are the arms of a join.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include "weft/join.hpp"

namespace weft::detail {
inline namespace WEFT_EXCEPTION_MODE {

template <class Iterator, class Less>
Iterator median_of_three(Iterator a, Iterator b, Iterator c, Less& less) {
  if (less(*b, *a)) std::swap(a, b);
  if (!less(*c, *b)) return b;
  return less(*c, *a) ? a : c;
}

template <class Iterator, class Less>
Iterator choose_pivot(Iterator first, Iterator last, Less& less) {
  const auto step = (last - first - 1) / 8;
  const auto median_from = [&](Iterator start) {
    return median_of_three(start, start + step, start + 2 * step, less);
  };
  return median_of_three(median_from(first), median_from(first + 3 * step), median_from(first + 6 * step),
                         less);
}

/// As std::partition. For small plain values it swaps every time, which is cheaper than guessing wrong half
/// the time whether to.
template <class Iterator, class Predicate>
Iterator split_by(Iterator first, Iterator last, const Predicate& goes_left) {
  using Value = std::iter_value_t<Iterator>;
  if constexpr (std::is_trivially_copyable_v<Value> && sizeof(Value) <= 2 * sizeof(void*)) {
    Iterator boundary = first;
    for (; first != last; ++first) {
      const bool left = goes_left(*first);
      std::ranges::iter_swap(first, boundary);
      boundary += left ? 1 : 0;
    }
    return boundary;
  } else {
    return std::ranges::partition(first, last, goes_left).begin();
  }
}

/// After `depth` more levels it takes the pivots for unlucky, and leaves the rest to std::sort.
template <class Iterator, class Less>
void quicksort(Iterator first, Iterator last, Less& less, std::size_t grain, int depth) {
  constexpr std::ptrdiff_t too_short_to_split = 24;
  if (last - first <= too_short_to_split || depth == 0) {
    std::ranges::sort(first, last, less);
    return;
  }
  std::ranges::iter_swap(first, choose_pivot(first, last, less));
  const Iterator pivot =
      split_by(first + 1, last,
               [&]<class Item>(Item&& item) -> bool { return less(std::forward<Item>(item), *first); }) -
      1;
  if (pivot != first) std::ranges::iter_swap(first, pivot);

  Iterator greater = pivot + 1;
  if (pivot == first) {
    // The pivot is the least, so there may be many like it. They are in place already.
    greater = split_by(greater, last, [&]<class Item>(Item&& item) -> bool {
      return !less(*pivot, std::forward<Item>(item));
    });
  }
  const auto sort_lesser = [&] { quicksort(first, pivot, less, grain, depth - 1); };
  const auto sort_greater = [&] { quicksort(greater, last, less, grain, depth - 1); };
  if (static_cast<std::size_t>((std::min)(pivot - first, last - greater)) >= grain) {
    weft::join(sort_lesser, sort_greater);
  } else {
    sort_lesser();
    sort_greater();
  }
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
