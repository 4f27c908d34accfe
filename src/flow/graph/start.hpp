#pragma once

#include "flow/graph/run.hpp"

namespace weft::detail {

/// What a GraphRun's Work runs once its dependencies are met.
Work* start_run(Work& work, Fiber& self, Priority priority);

}  // namespace weft::detail
