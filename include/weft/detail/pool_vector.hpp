#pragma once

#include <utility>
#include <vector>

#include "weft/detail/memory.hpp"

namespace weft::detail {

template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

/// As push_back(), without the first few steps of growth.
template <class T>
void push_to_short_list(PoolVector<T>& list, T item) {
  if (list.capacity() == 0) list.reserve(4);
  list.push_back(std::move(item));
}

}  // namespace weft::detail
