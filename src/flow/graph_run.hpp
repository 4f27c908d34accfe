// One run of a graph: toward other work, a job like any other.
#pragma once

#include "flow/graph.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

struct GraphRun : Completion {
  explicit GraphRun(Graph& of_graph) : Completion(destroy_pooled_as<GraphRun, Counted>), graph(of_graph) {}

  Graph& graph;
  Ref<GraphRun> previous;  // Until this one finishes.
  Access lender;           // What its nodes may use besides their own declarations.
  Ref<Counted> lent;       // Keeps that valid.
};

/// Queues the graph's first nodes. It may keep one back, of `band`, for the caller to run.
NodeRecord* release_roots(Fiber& self, Graph& graph, Priority band);

/// Runs a node that release_roots() has kept back, and as run_node() does.
Work* run_nodes_from(Fiber& self, Graph& graph, NodeRecord& first, Priority band);

/// For the node that ends last.
Work* finish_run(Fiber& self, Graph& graph, Priority band);

void wait_for_runs(Graph& graph);

}  // namespace weft::detail
