// One run of a graph: toward other work, a job like any other.
#pragma once

#include "flow/graph/graph.hpp"

namespace weft::detail {

struct GraphRun : GroupRun {
  explicit GraphRun(Graph& of_graph)
      : GroupRun(destroy_pooled_as<GraphRun, Counted>, of_graph), graph(of_graph) {}

  Graph& graph;
  GraphRun* previous = nullptr;  // Among those that have not concluded.
  GraphRun* next = nullptr;
  Ref<Declarations> declared;  // By its options.
  bool checks_borrowed_data = false;
  Atomic<bool> is_decided{false};  // It has started; or else been withdrawn, and no longer has a graph.
};

inline Graph& graph_of(const AccessSet& run) { return static_cast<GraphRun*>(run.job)->graph; }

/// Takes it off its graph's list. Under `runs_mutex`.
void unlist(GraphRun& run);

/// Ends a run whose nodes are not running. As Work::Run, it may give a successor.
Work* conclude(Fiber& self, GraphRun& run, const JobResult& result, bool ran, Priority priority);

/// The same, for the node that ends last.
Work* finish_run(Fiber& self, Graph& graph, Priority priority);

void wait_for_runs(Graph& graph);

}  // namespace weft::detail
