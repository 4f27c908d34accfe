#pragma once

#include <vector>

#include "weft/detail/completion.hpp"

namespace weft::detail::hangs {

/// A member of each cycle of awaits and dependencies that a running coroutine leads to. It stops no job, so
/// what it gives has yet to be confirmed. Takes linear time.
std::vector<Ref<Completion>> find_await_cycles();

}  // namespace weft::detail::hangs
