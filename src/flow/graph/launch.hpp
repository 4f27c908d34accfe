#pragma once

#include "flow/graph/graph.hpp"

namespace weft::detail {

/// For the job of `node`: runs the graph, waits, and takes on its outcome. Says whether that was bad, and
/// the graph's nodes have marked their data.
bool run_subgraph(Graph& graph, const NodeRecord& node);

}  // namespace weft::detail
