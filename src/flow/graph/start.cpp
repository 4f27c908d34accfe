#include "flow/graph/start.hpp"

#include <algorithm>
#include <mutex>
#include <string>

#include "flow/data/ordering.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/graph/nodes.hpp"
#include "flow/job/releaser.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail {
namespace {

void report_structure(Observer& observer, Fiber& self, const GraphRun& run) {
  Graph& graph = run.running_graph();
  const auto report = [&](const Graph& from, const DerivedEdge& edge) {
    const NodeRecord *const earlier = from.nodes[edge.from], *const later = graph.nodes[edge.to];
    if (edge.use == Replica::CrossEdge::to_itself) return observer.depends(earlier, later);
    observer.conflicts(earlier, later, data_use_of(graph.declarations->uses[edge.use]));
  };
  for (const NodeRecord* const node : graph.nodes) observer.submitted(self, node);
  for (const GraphEdge& edge : graph.edges) observer.depends(graph.nodes[edge.from], graph.nodes[edge.to]);
  for (const DerivedEdge& edge : graph.plan.derived_edges) report(graph, edge);
  if (run.replica != nullptr) {
    // The run before has that replica, even if it has finished.
    const auto& replicas = run.graph.replicas;
    const auto own = std::ranges::find(replicas, run.replica);
    const Replica& before = *(own == replicas.begin() ? replicas.back() : own[-1]);
    for (const DerivedEdge& edge : run.replica->cross_edges) report(before, edge);
  }
  if (run.outer == nullptr) return;
  const char* const outer = run.name;
  for (const NodeRecord* const node : graph.nodes)
    graph.execution.reported_names.push_back(std::string(outer != nullptr ? outer : "") + "/" +
                                             graph.label_of(node->index));
}

// Until the caller has met its own sink, the run cannot end under it.
NodeRecord* begin_in_replica(Fiber& self, GraphRun& run, Priority priority) {
  const auto* const before = static_cast<const GraphRun*>(run.overlapped.get());
  const bool is_under_way = before != nullptr && before->outcome() == Outcome::pending;
  run.replica->run_number = run.number;
  NodeRecord* const kept = follow_run(self, *run.replica, is_under_way ? before->replica : nullptr, priority);
  {
    const std::lock_guard lock(run.graph.runs_mutex);
    run.has_begun = true;
  }
  Releaser(self).release_on_start(run);
  return kept;
}

NodeRecord* begin_run(Fiber& self, GraphRun& run, Priority priority) {
  Graph& graph = run.running_graph();
  Execution& execution = graph.execution;
  execution.reported_names.clear();
  const ReportedUnit reported(self, [&] { return Unit{Unit::Kind::job, &run, run.name, run.priority}; });
  tell_observer([&](Observer& observer) { report_structure(observer, self, run); });
  graph.run = &run;
  {
    const QueueLock lock(run.cancel_request);
    run.owns_parts = true;
    graph.lent = run.lent;
    graph.has_overflowed = false;
  }
  execution.priority = run.priority;
  execution.access = graph.declarations ? Access{graph.declarations.get()} : run.access_set->lender;
  execution.access.run = run.number;
  if (graph.declarations) graph.declarations->holder = run.access_set.get();
  graph.errors.begin_run(*run.access_set, run.graph, run.outer != nullptr ? &run.outer->errors : nullptr);
  graph.ready.begin_run(graph);
  return run.replica != nullptr ? begin_in_replica(self, run, priority)
                                : release_roots(self, graph, priority);
}

}  // namespace

Work* start_run(Work& work, Fiber& self, Priority priority) {
  auto& run = static_cast<GraphRun&>(work);
  if (run.is_decided.exchange(true)) return Releaser(self, priority).finish(run, {}, false);
  const Graph& graph = run.graph;
  JobResult result = result_before_start(run);
  if (run.checks_borrowed_data && has_marks(graph.plan.footprint.uses))
    take_on(result, result_from_data({*run.access_set, graph.plan.footprint.uses, run.name}));
  const bool starts = result.outcome == Outcome::done;
  if (!starts || graph.nodes.empty()) return conclude(self, run, result, starts, priority);

  Replica* const replica = run.replica;  // Without one, the run may be gone once it has begun.
  NodeRecord* const kept = begin_run(self, run, priority);
  const bool is_last = replica != nullptr && replica->plan.unmet.meet_sink(*replica->nodes.front());
  return is_last ? finish_run(self, *replica, priority) : kept;
}

}  // namespace weft::detail
