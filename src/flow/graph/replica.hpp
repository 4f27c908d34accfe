#pragma once

#include <cstdint>
#include <span>

#include "flow/graph/graph.hpp"

namespace weft::detail {

/// Stands for the graph's node of the same index, and calls its callable.
struct Proxy : NodeRecord {
  Proxy(const NodeType& of_type, NodeRecord& node) : NodeRecord(of_type, node.name), original(node) {
    options = node.options;
    priority = node.priority;
    always = node.always;
    index = node.index;
  }

  static void call(NodeRecord& node) noexcept {
    NodeRecord& original = static_cast<Proxy&>(node).original;
    original.type->call(original);
  }
  static void destroy(NodeRecord& node) { static_cast<Proxy&>(node).~Proxy(); }

  NodeRecord& original;
};

/// The nodes of one of a graph's overlapping runs. See overlap.hpp.
struct Replica : Graph {
  /// Whichever of the node and the next run comes second meets the edges that lead from one to the other.
  enum class Progress : std::uint8_t { unfinished, finished, followed };

  /// From a node of one run to a node or a join of the next.
  struct CrossEdge : DerivedEdge {
    static constexpr std::uint32_t to_itself = ~std::uint32_t{0};  // In place of a use.
  };

  Replica(Edges edge_mode, NodeIndex own_nodes) : Graph(edge_mode), progress(own_nodes) {}

  std::span<const CrossEdge> edges_from(NodeIndex node) const {
    return {cross_edges.data() + first_cross_edge[node], cross_edges.data() + first_cross_edge[node + 1]};
  }

  PoolVector<CrossEdge> cross_edges;  // By their source.
  PoolVector<std::uint32_t> first_cross_edge;
  PoolVector<Atomic<Progress>> progress;  // Of the user's nodes.
  Relaxed<std::uint64_t> run_number;      // Of the run whose nodes it is running, or 0.
  Replica* next = nullptr;                // Valid for a node that finds itself followed.
};

}  // namespace weft::detail
