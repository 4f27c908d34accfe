// What the user has built in a TaskGraph, and the plan compiled from that.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "flow/data/declarations.hpp"
#include "flow/graph/arena.hpp"
#include "flow/graph/countdowns.hpp"
#include "weft/graph.hpp"

namespace weft::detail {

using NodeIndex = std::uint32_t;

struct GraphEdge {
  NodeIndex from;
  NodeIndex to;
};

struct DerivedEdge : GraphEdge {
  std::uint32_t use;  // The later node's, in the graph's declarations.
};

/// Stands between many nodes and many that must follow them. Joins are numbered after the user's nodes.
struct Join {
  std::uint32_t first_edge;  // Those that lead to it are consecutive.
  std::uint32_t edge_count;
  NodeIndex position;  // In the serial order, of the first node that needs it.
};

/// The order that declared data implies.
struct Conflicts {
  PoolVector<DerivedEdge> edges;
  PoolVector<Join> joins;
};

/// A graph in the flat form that runs use.
struct Plan {
  std::span<NodeRecord* const> successors_of(const NodeRecord& node) const {
    return {successors.data() + node.first_successor, node.successor_count};
  }

  std::vector<Problem> problems;
  PoolVector<NodeIndex> order;  // Serial. Empty if it is the order of adding.
  PoolVector<DerivedEdge> derived_edges;
  PoolVector<NodeRecord*> successors;         // Of each node in turn; first those of its explicit edges.
  PoolVector<std::uint32_t> explicit_counts;  // For each node. Empty if there are no derived edges.
  PoolVector<NodeRecord*> roots;
  Countdowns unmet;
  Priority least_urgent = Priority::high;  // Of the nodes that have a priority of their own.
  bool has_bound_nodes = false;
  bool is_provisional = false;  // It was made without a look at the sub-graphs, and so is made again.
  Declarations footprint;       // All the nodes' uses, as one job would declare them.
  Arena joins;
  std::size_t join_count = 0;  // They are the last of the graph's nodes.
};

struct Structure {
  NodeIndex node_at(NodeIndex position) const { return plan.order.empty() ? position : plan.order[position]; }

  std::span<NodeRecord* const> explicit_successors_of(const NodeRecord& node) const {
    const auto all = plan.successors_of(node);
    return plan.explicit_counts.empty() ? all : all.first(plan.explicit_counts[node.index]);
  }

  /// Its name, or else its number.
  std::string label_of(NodeIndex node) const {
    const char* const name = nodes[node]->name;
    return name != nullptr ? name : "#" + std::to_string(node);
  }

  PoolVector<NodeRecord*> nodes;
  PoolVector<GraphEdge> edges;
  Ref<Declarations> declarations;
  Plan plan;
};

}  // namespace weft::detail
