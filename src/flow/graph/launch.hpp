#pragma once

#include "flow/graph/subgraph.hpp"

namespace weft::detail {

/// For the job of `node`: runs its graph, waits, and takes on the outcome.
void run_subgraph(SubgraphNode& node);

}  // namespace weft::detail
