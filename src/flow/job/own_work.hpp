// Passing a coroutine's cancellation on to the work that it started, which may be using its locals.
#pragma once

#include <cstdint>

#include "weft/detail/completion.hpp"

namespace weft::detail {

/// Cancels what `owner` has started among `awaited` and what that waits for, as far as work of anyone else's.
/// Gives a completion that finishes once none of it can run any more, or null if `awaited` is not its own.
Ref<Completion> cancel_own_work(Completion& awaited, std::uint64_t owner);

}  // namespace weft::detail
