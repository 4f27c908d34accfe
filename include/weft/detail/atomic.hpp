// The one atomic type of weft's lock-free code. The model checker replaces this header with its own.
#pragma once

#include <atomic>

namespace weft::detail {

template <class T>
using Atomic = std::atomic<T>;

}  // namespace weft::detail
