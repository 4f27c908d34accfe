// Many short lists in one array.
#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "inspect/text/quantities.hpp"

namespace weft::detail::profiling {

template <class T>
class Buckets {
 public:
  Buckets() = default;

  /// `list(add)` is called twice, and calls `add(bucket, item)` for the same items each time. They keep their
  /// order.
  template <class List>
  Buckets(std::size_t count, const List& list) : first_(count + 2) {
    list([&](Index bucket, const T&) { ++first_[bucket + 2]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    items_.resize(first_.back());
    list([&](Index bucket, const T& item) { items_[first_[bucket + 1]++] = item; });
  }

  std::span<T> operator[](Index bucket) {
    return {items_.data() + first_[bucket], items_.data() + first_[bucket + 1]};
  }
  std::span<const T> operator[](Index bucket) const {
    return {items_.data() + first_[bucket], items_.data() + first_[bucket + 1]};
  }

 private:
  std::vector<Index> first_;
  std::vector<T> items_;
};

}  // namespace weft::detail::profiling
