// Giving idle stacks and pools back after a burst. Without one there is no surplus, and nothing happens here.
#pragma once

#include "weft/detail/deadline.hpp"

namespace weft::detail {

struct Slot;

/// When trim_if_due() has something to do; `never` if there is no surplus.
Deadline time_to_trim(const Slot& own);

/// Does a bounded amount of that work.
void trim_if_due(Slot& own);

}  // namespace weft::detail
