#pragma once

#include <optional>

#include "flow/data/declarations.hpp"
#include "weft/graph.hpp"

namespace weft::detail {

/// A node that runs another graph. See subgraph.hpp.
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

}  // namespace weft::detail
