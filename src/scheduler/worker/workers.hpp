// The scheduler's own threads.
#pragma once

namespace weft::detail {

struct Registry;

void start_workers(Registry& registry);

/// Once all work has ended. Returns when they have exited; may be called again.
void stop_workers(Registry& registry);

}  // namespace weft::detail
