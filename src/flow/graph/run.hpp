// One run of a graph: toward other work, a job like any other.
#pragma once

#include "flow/graph/replica.hpp"

namespace weft::detail {

struct GraphRun : GroupRun {
  explicit GraphRun(Graph& of_graph)
      : GroupRun(destroy_pooled_as<GraphRun, Counted>, of_graph), graph(of_graph) {}

  /// Whose nodes it runs.
  Graph& running_graph() const { return replica != nullptr ? *replica : graph; }

  Graph& graph;
  Replica* replica = nullptr;    // If the graph's runs overlap.
  Graph* outer = nullptr;        // For a sub-graph's run: the running graph that its node is in.
  std::uint64_t number = 0;      // As Access::run.
  GraphRun* previous = nullptr;  // Among those that have not concluded.
  GraphRun* next = nullptr;
  Ref<Declarations> declared;  // By its options.
  bool checks_borrowed_data = false;
  bool may_be_overlapped = false;
  bool has_begun = false;          // Under `runs_mutex`, for one that may be overlapped.
  bool has_run = false;            // While it waits for the run before to finish.
  Atomic<bool> is_decided{false};  // It has started; or else been withdrawn, and no longer has a graph.
};

inline Graph& graph_of(const AccessSet& run) { return static_cast<GraphRun*>(run.job)->running_graph(); }

/// Gives all the nodes this outcome, as if they had been skipped.
void skip_nodes(Graph& graph, Outcome outcome);

/// Takes it off its graph's list. Under `runs_mutex`.
void unlist(GraphRun& run);

/// Ends a run whose nodes are not running, once the run before it has finished. As Work::Run, it may give a
/// successor.
Work* conclude(Fiber& self, GraphRun& run, const JobResult& result, bool ran, Priority priority);

/// The same, for the node that ends last.
Work* finish_run(Fiber& self, Graph& graph, Priority priority);

void wait_for_runs(Graph& graph);

}  // namespace weft::detail
