#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "weft/detail/memory.hpp"
#include "weft/resource.hpp"

namespace weft::detail {

template <class Key, class Value>
using PoolMap = std::map<Key, Value, std::less<>, PoolAllocator<std::pair<const Key, Value>>>;

/// Gives every position a `Value`, and stores only where that changes. The intervals must not be empty.
template <class Value>
class IntervalMap {
 public:
  std::size_t size() const { return segments_.size(); }
  void clear() { segments_.clear(); }

  /// Shows `visit` the segments that overlap `interval`. It may leave out those that have never been set.
  template <class Visit>
  void for_each(Interval interval, const Visit& visit) {
    auto segment = segments_.upper_bound(interval.begin);
    if (segment != segments_.begin()) --segment;
    for (; segment != segments_.end() && segment->first < interval.end; ++segment) visit(segment->second);
  }

  /// Calls `change` on each segment of `interval`, once they have been cut to fit it.
  template <class Change>
  void update(Interval interval, const Change& change) {
    const auto last = cut_at(interval.end);
    for (auto segment = cut_at(interval.begin); segment != last; ++segment) change(segment->second);
  }

  void assign(Interval interval, Value value) {
    const auto last = cut_at(interval.end);
    const auto first = cut_at(interval.begin);
    first->second = std::move(value);
    segments_.erase(std::next(first), last);
  }

  /// Joins neighbours for which `is_blank` holds.
  template <class IsBlank>
  void join_blanks(const IsBlank& is_blank) {
    bool follows_blank = true;
    for (auto segment = segments_.begin(); segment != segments_.end();) {
      const bool blank = is_blank(segment->second);
      segment = blank && follows_blank ? segments_.erase(segment) : std::next(segment);
      follows_blank = blank;
    }
  }

 private:
  auto cut_at(std::size_t position) {
    if (position == Interval().end) return segments_.end();
    const auto next = segments_.lower_bound(position);
    if (next != segments_.end() && next->first == position) return next;
    return segments_.emplace_hint(next, position,
                                  next != segments_.begin() ? std::prev(next)->second : Value());
  }

  PoolMap<std::size_t, Value> segments_;  // Each runs up to the next.
};

}  // namespace weft::detail
