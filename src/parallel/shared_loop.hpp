// Sharing out a loop, by lazy binary splitting.
#pragma once

#include "parallel/pieces.hpp"
#include "scheduler/queues/level.hpp"

namespace weft::detail {

/// Runs these units, with whatever help comes. Under an EnterGuard with a slot of the caller's own.
void run_shared(Fiber& caller, const Pieces& pieces, Units units, Level level);

}  // namespace weft::detail
