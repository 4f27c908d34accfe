#pragma once

#include "flow/graph/graph.hpp"

namespace weft::detail {

/// For the job of `node`: runs the graph, waits, and takes on its outcome.
void run_subgraph(Graph& graph, const NodeRecord& node);

}  // namespace weft::detail
