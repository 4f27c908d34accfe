// A graph as a node of another. The node declares the graph's footprint, and runs it as any job could.
#pragma once

#include "flow/graph/graph.hpp"
#include "flow/graph/subgraph_node.hpp"

namespace weft::detail {

/// Does nothing if one of them contains itself.
void compile_subgraphs(Graph& graph);

/// After that: gives their nodes their footprints, and the graph their problems. False, with only that
/// problem noted, if one of them contains itself.
bool take_in_subgraphs(Graph& graph);

/// For a graph that is about to be destroyed: waits for the runs of all that contain it, and leaves them.
void leave_parents(Graph& graph);

}  // namespace weft::detail
