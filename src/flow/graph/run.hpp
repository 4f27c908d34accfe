// One run of a graph: toward other work, a job like any other.
#pragma once

#include "flow/graph/graph.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

struct GraphRun : Completion {
  explicit GraphRun(Graph& of_graph) : Completion(destroy_pooled_as<GraphRun, Counted>), graph(of_graph) {}

  Graph& graph;
  GraphRun* previous = nullptr;  // Among those that have not concluded.
  GraphRun* next = nullptr;
  Ref<Declarations> lent;  // What its options declare.
  bool checks_borrowed_data = false;
  Atomic<bool> is_decided{false};  // It has started; or else been withdrawn, and no longer has a graph.
};

/// Queues the graph's first nodes. It may keep one back, of `priority`, for the caller to run.
NodeRecord* release_roots(Fiber& self, Graph& graph, Priority priority);

/// Runs a node that release_roots() has kept back, and as run_node() does.
Work* run_nodes_from(Fiber& self, Graph& graph, NodeRecord& first, Priority priority);

/// For the node that ends last.
Work* finish_run(Fiber& self, Graph& graph, Priority priority);

void wait_for_runs(Graph& graph);

}  // namespace weft::detail
