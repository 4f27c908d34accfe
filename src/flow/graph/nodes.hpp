// Running nodes. One that ends hands its thread the best of the successors that it has made ready.
#pragma once

#include "flow/graph/run.hpp"

namespace weft::detail {

/// What a node's Work runs.
Work* run_node(Work& work, Fiber& self, Priority priority);

/// The same in a replica.
Work* run_replica_node(Work& work, Fiber& self, Priority priority);

/// As release_roots(), for a replica. `earlier` is that of the run before, unless that has finished. The
/// caller counts as one more sink, and must meet that afterwards.
NodeRecord* follow_run(Fiber& self, Replica& replica, Replica* earlier, Priority priority);

/// What an observer is to call the node.
inline const char* reported_name(const Graph& graph, const NodeRecord& node) {
  const std::vector<std::string>& names = graph.execution.reported_names;
  return names.empty() ? static_cast<const char*>(node.name) : names[node.index].c_str();
}

/// Queues the graph's first nodes. As Work::Run, it may give one of them instead.
NodeRecord* release_roots(Fiber& self, Graph& graph, Priority priority);

}  // namespace weft::detail
