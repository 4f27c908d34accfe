// The state behind a TaskGraph: what the user has built, the plan compiled from that, and the run under way.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "flow/arena.hpp"
#include "flow/declarations.hpp"
#include "flow/graph_ranking.hpp"
#include "flow/run_errors.hpp"
#include "weft/graph.hpp"

namespace weft::detail {

struct GraphRun;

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
  std::uint32_t sink_count = 0;
  Declarations footprint;  // All the nodes' uses, as one job would declare them.
  Arena joins;
  std::size_t join_count = 0;  // They are the last of the graph's nodes.
};

/// What the nodes of one run share. Runs do not overlap.
struct Execution {
  GraphRun* run = nullptr;
  Priority priority = Priority::normal;
  Access access;  // Of every node, but for its index.
  Atomic<std::uint32_t> unfinished_sinks{0};
};

struct Graph {
  explicit Graph(Edges edge_mode);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  void clear();

  /// Aborts if it is running, and otherwise drops the plan.
  void prepare_to_change() {
    if (unfinished_runs != 0) [[unlikely]] {
      abort_in_use();
    }
    is_compiled = false;
    nodes.resize(nodes.size() - std::exchange(plan.join_count, 0));
  }

  /// Whether it has already been prepared to change, and the list need not grow.
  template <class T>
  bool can_add_to(const PoolVector<T>& list) const {
    return !is_compiled && list.size() != list.capacity();
  }

  NodeIndex node_at(NodeIndex position) const { return plan.order.empty() ? position : plan.order[position]; }

  std::span<NodeRecord* const> explicit_successors_of(const NodeRecord& node) const {
    const auto all = plan.successors_of(node);
    return plan.explicit_counts.empty() ? all : all.first(plan.explicit_counts[node.index]);
  }

  /// Its name, or else its number.
  std::string label_of(NodeIndex node) const;

  const Edges mode;
  const std::uint64_t id;
  std::uint32_t generation;  // Tells its Nodes from those of its past, and of a past graph at its address.
  Arena arena;
  PoolVector<NodeRecord*> nodes;
  PoolVector<GraphEdge> edges;
  PoolVector<NodeIndex> with_unknown_edges;
  Ref<Declarations> declarations;
  PoolVector<Ref<ResourceState>> resources;  // Those declared, which a graph may outlive.
  bool needs_destructors = false;            // Most graphs can forget their nodes without visiting them.

  bool is_compiled = false;
  Plan plan;
  Ranking ranking;
  RunErrors errors;
  Execution execution;

  std::mutex runs_mutex;         // Guards the rest, and compiling.
  GraphRun* last_run = nullptr;  // Of those that have not concluded.
  Ref<Claim> last_claim;         // Unlike a run, it keeps no exception or name alive.
  bool last_claim_is_footprint = false;
  Atomic<unsigned> unfinished_runs{0};
  KeptFault last_fault;

 private:
  [[noreturn]] void abort_in_use() const;
};

/// Brings the plan up to date. Under `runs_mutex`.
void compile(Graph& graph);

/// For Edges::manual, once the plan has the explicit edges: makes a problem of each conflict that they leave
/// open.
void find_missing_edges(Graph& graph, const Conflicts& conflicts);

std::string to_dot(const Graph& graph);

/// What a node's Work runs.
Work* run_node(Work& work, Fiber& self, Priority band);

}  // namespace weft::detail
