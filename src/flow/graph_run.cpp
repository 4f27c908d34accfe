// Launching, starting and finishing a run.
#include "flow/graph_run.hpp"

#include <mutex>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "flow/resource_state.hpp"
#include "flow/submit_job.hpp"
#include "scheduler/flag.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/take_back.hpp"
#include "scheduler/work_loop.hpp"

namespace weft {
namespace detail {
namespace {

// The graph is free to be changed or destroyed once the run has been published, so that comes last.
Work* conclude(Fiber& self, GraphRun& run, const Verdict& verdict, bool ran, Priority band) {
  FaultRef replaced = verdict.fault;
  Ref<GraphRun> previous;
  {
    const std::lock_guard lock(run.graph.runs_mutex);
    std::swap(run.graph.last_fault, replaced);
    std::swap(run.previous, previous);
    --run.graph.unfinished_runs;
  }
  return Releaser(self, band).finish(run, verdict, ran);
}

void report_structure(Listener& listener, Fiber& self, const GraphRun& run) {
  const Graph& graph = run.graph;
  for (const NodeRecord* const node : graph.nodes) listener.submitted(self, node);
  for (const GraphEdge& edge : graph.edges)
    listener.depends(graph.nodes[edge.from], graph.nodes[edge.to], nullptr);
  for (const DerivedEdge& edge : graph.plan.derived_edges) {
    listener.depends(graph.nodes[edge.from], graph.nodes[edge.to],
                     graph.declarations->uses[edge.use].resource->name.c_str());
  }
}

NodeRecord* begin_run(Fiber& self, GraphRun& run, Priority band) {
  Graph& graph = run.graph;
  const ReportedUnit reported(self,
                              [&] { return Unit{Unit::Kind::job, &run, run.name, run.priority, &run}; });
  tell_listener([&](Listener& listener) { report_structure(listener, self, run); });
  Execution& execution = graph.execution;
  execution.run = &run;
  execution.priority = run.priority;
  execution.access = graph.declarations ? Access{graph.declarations.get()} : run.lender;
  if (graph.declarations) graph.declarations->lender = run.lender;
  execution.unfinished_sinks.store(graph.plan.sink_count,
                                   std::memory_order_relaxed);  // The queues publish it.
  graph.ranking.begin_run(graph);
  return release_roots(self, graph, band);
}

Work* start_run(Work& work, Fiber& self, Priority band) {
  auto& run = static_cast<GraphRun&>(work);
  Graph& graph = run.graph;
  Verdict verdict = verdict_before_start(run);
  const bool starts = verdict.outcome == Outcome::done;
  if (!starts || graph.nodes.empty()) {
    for (NodeRecord* const node : graph.nodes) node->result = static_cast<std::uint8_t>(verdict.outcome);
    return conclude(self, run, verdict, starts, band);
  }
  NodeRecord* const first = begin_run(self, run, band);
  return first != nullptr ? run_nodes_from(self, graph, *first, band) : nullptr;
}

std::string describe_problems(const Plan& plan) {
  constexpr std::size_t most_listed = 5;
  std::string text = "A TaskGraph cannot run.";
  for (std::size_t i = 0; i < plan.problems.size() && i < most_listed; ++i)
    text += " " + plan.problems[i].message;
  if (plan.problems.size() > most_listed)
    text += " check() lists all " + std::to_string(plan.problems.size()) + " problems.";
  return text;
}

void declare_footprint(GraphRun& run, const JobOptions& options) {
  const Ref<Declarations>& footprint = run.graph.plan.footprint;
  const bool declares_more = !options.reads.empty() || !options.writes.empty();
  if (!footprint && !declares_more) return;
  run.claim = Ref<Claim>::adopt(&make_pooled<Claim>());
  run.claim->graph = &run.graph;
  run.claim->footprint = footprint;
  if (!declares_more) return;
  auto& lent = make_pooled<Declarations>();
  lent.add(options);
  lent.normalize();
  run.lent = Ref<Counted>::adopt(&lent);
  run.lender = {&lent};
}

// Says whether the run is ready. Runs are linked under the lock, so that they declare their data in the order
// in which they queue. A `borrower` declares nothing: its nodes use what it has.
bool queue_run(GraphRun& run, const JobOptions& options, const Job* borrower) {
  Graph& graph = run.graph;
  Linker linker(run);
  std::unique_lock lock(graph.runs_mutex);
  compile(graph);
  const std::string problems = graph.plan.problems.empty() ? "" : describe_problems(graph.plan);
  if (!problems.empty()) {
    FaultRef fault = make_fault("a graph run", problems);
    mark_seen(fault.get());
    keep_first_fault(run.fault, std::move(fault));
  }
  if (borrower != nullptr) {
    run.lender = borrower->access;
  } else {
    declare_footprint(run, options);
  }
  ++graph.unfinished_runs;
  run.previous = std::exchange(graph.last_run, Ref<GraphRun>::share(&run));
  linker.add(run.previous.get(), Waiting::for_order);
  link_job(linker, run, options);
  lock.unlock();
  if (!problems.empty()) warn(Misuse::invalid_graph, {problems});
  return linker.close();
}

GraphRun& make_run(Graph& graph) {
  auto& run = make_pooled<GraphRun>(graph);
  run.run = start_run;
  run.group = &graph;
  return run;
}

bool try_start_from_thread(Fiber& self, GraphRun& run) {
  const Lease lease(self, Lease::Need::own_slot);
  if (!lease || self.pins != 0 || run.priority == Priority::background) return false;
  lease.slot().ledger.release_held();
  start_on_this_thread(self, {&run, run.priority});
  return true;
}

// Spares a run that its caller is about to wait for the trip through a queue, and the risk of being stolen.
bool try_start_in_place(Fiber& self, GraphRun& run) {
  if (!self.pooled) return try_start_from_thread(self, run);
  if (!has_room_for_a_job(self) || !may_share_fiber(self, self.thread->slot->core, run.priority))
    return false;
  self.thread->slot->ledger.release_held();
  InPlace(self).run({&run, run.priority});
  return true;
}

}  // namespace

Work* finish_run(Fiber& self, Graph& graph, Priority band) {
  Verdict verdict = graph.trouble.conclude();
  graph.ranking.end_run(graph, verdict.outcome == Outcome::done);
  if (graph.declarations) graph.declarations->lender = {};
  return conclude(self, *graph.execution.run, verdict, true, band);
}

void wait_for_runs(Graph& graph) {
  if (graph.last_run) await(*graph.last_run, never);
}

}  // namespace detail

JobHandle TaskGraph::launch(const JobOptions& options) {
  using namespace detail;
  const Checkpoints checkpoints;
  Fiber& self = this_fiber();
  GraphRun& run = make_run(*graph_);
  if (admit_job(self, run, options) && queue_run(run, options, nullptr)) Releaser(self).release(run);
  return HandleAccess::adopt(run);
}

JobHandle TaskGraph::run_here() {
  using namespace detail;
  checkpoint();
  Fiber& self = this_fiber();
  GraphRun& run = make_run(*graph_);
  const JobOptions options{.name = "graph"};
  if (admit_job(self, run, options) && queue_run(run, options, self.frame->job) &&
      !try_start_in_place(self, run)) {
    Releaser(self).release(run);
  }
  return HandleAccess::adopt(run);
}

void TaskGraph::cancel() {
  const detail::Checkpoints checkpoints;
  const std::lock_guard lock(graph_->runs_mutex);
  for (detail::GraphRun* run = graph_->last_run.get(); run != nullptr; run = run->previous.get())
    detail::cancel(*run);
}

std::string TaskGraph::error() const {
  const std::lock_guard lock(graph_->runs_mutex);
  return detail::text_of(graph_->last_fault.get());
}

}  // namespace weft
