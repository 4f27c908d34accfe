// The scheduler's own threads.
#pragma once

namespace weft::detail {

struct Core;

void start_workers(Core& core);

/// Once all work has ended. Returns when they have exited; may be called again.
void stop_workers(Core& core);

}  // namespace weft::detail
