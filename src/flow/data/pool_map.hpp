#pragma once

#include <functional>
#include <map>
#include <utility>

#include "weft/detail/memory.hpp"

namespace weft::detail {

template <class Key, class Value>
using PoolMap = std::map<Key, Value, std::less<>, PoolAllocator<std::pair<const Key, Value>>>;

}  // namespace weft::detail
