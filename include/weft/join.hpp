#pragma once

#include <concepts>
#include <type_traits>

#include "weft/detail/arms.hpp"
#include "weft/detail/compiler.hpp"
#include "weft/detail/returns_task.hpp"

namespace weft {

inline namespace WEFT_EXCEPTION_MODE {

/// Calls all the arms, perhaps in parallel, and returns when they are done. They are part of the caller, as a
/// loop's pieces are: they may borrow its locals, and must not wait for each other. After an exception the
/// unstarted ones may be skipped, and the first exception is rethrown.
template <std::invocable First, std::invocable Second, std::invocable... More>
void join(First&& first, Second&& second, More&&... more) {
  if constexpr (sizeof...(More) != 0) {
    weft::join(first, [&] { weft::join(second, more...); });
  } else {
    static_assert(
        !detail::is_lazy<std::invoke_result_t<First>> && !detail::is_lazy<std::invoke_result_t<Second>>,
        "weft: join would not run the Task that an arm returns; co_await when_all(...) of the tasks");
    detail::join_two(first, second);
  }
}

/// This only says what is wrong with an arm.
template <class... Arms>
  requires(!(std::invocable<Arms> && ...))
void join(Arms&&...) {
  static_assert(sizeof...(Arms) == 0,
                "weft: each arm of join is a function that takes no arguments; pass lambdas");
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
