#pragma once

#include <type_traits>

#include "weft/detail/loop_body.hpp"

namespace weft::detail {

/// A number of items, or a callable that gives one.
template <class T>
concept LateCount = LoopCount<T> || LoopCount<std::remove_cvref_t<std::invoke_result_t<T&>>>;

template <LateCount Count>
auto ask_count(Count& count) {
  if constexpr (LoopCount<Count>) {
    return count;
  } else {
    return count();
  }
}

}  // namespace weft::detail
