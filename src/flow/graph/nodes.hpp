// Running nodes. One that ends hands its thread the best of the successors that it has made ready.
#pragma once

#include "flow/graph/run.hpp"

namespace weft::detail {

/// What a node's Work runs.
Work* run_node(Work& work, Fiber& self, Priority priority);

/// Queues the graph's first nodes. As Work::Run, it may give one of them instead.
NodeRecord* release_roots(Fiber& self, Graph& graph, Priority priority);

}  // namespace weft::detail
