// The life of the process's one scheduler.
#pragma once

#include "scheduler/registry/registry.hpp"

namespace weft::detail {

void start_scheduler(Config config, UpperLayers upper_layers);
void shut_down_scheduler(Shutdown how);
void destroy_scheduler();

/// Whether a scheduler that is being destroyed must be left as it is: in a forked child, or under a job that
/// has called exit().
bool must_abandon_scheduler();

}  // namespace weft::detail
