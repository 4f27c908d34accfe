// A graph as a node of another. The node declares the graph's footprint, and runs it as any job could.
#pragma once

#include <optional>

#include "flow/graph/graph.hpp"

namespace weft::detail {

struct SubgraphNode : NodeRecord {
  /// Lists itself with both graphs.
  SubgraphNode(Graph& its_parent, Graph& its_subgraph);
  SubgraphNode(const SubgraphNode&) = delete;
  SubgraphNode& operator=(const SubgraphNode&) = delete;
  ~SubgraphNode();

  Graph* subgraph;  // Null once that has been destroyed.
  Declarations own_uses;
  std::optional<TaskGraph> owned;
  bool has_left_marks = false;  // Its run has just ended badly, and its nodes have marked their data.
};

/// Does nothing if one of them contains itself.
void compile_subgraphs(Graph& graph);

/// After that: gives their nodes their footprints, and the graph their problems. False, with only that
/// problem noted, if one of them contains itself.
bool take_in_subgraphs(Graph& graph);

/// For a graph that is about to be destroyed: waits for the runs of all that contain it, and leaves them.
void leave_parents(Graph& graph);

}  // namespace weft::detail
