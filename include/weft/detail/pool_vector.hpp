#pragma once

#include <vector>

#include "weft/detail/memory.hpp"

namespace weft::detail {

template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

}  // namespace weft::detail
