// Launching and starting a run.
#include <algorithm>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "flow/completion/lending.hpp"
#include "flow/data/deadlock.hpp"
#include "flow/data/ordering.hpp"
#include "flow/graph/nodes.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/releaser.hpp"
#include "flow/job/submit_job.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/take_back.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/flag.hpp"

namespace weft {
namespace detail {
namespace {

void report_structure(Observer& observer, Fiber& self, const GraphRun& run) {
  const Graph& graph = run.graph;
  for (const NodeRecord* const node : graph.nodes) observer.submitted(self, node);
  for (const GraphEdge& edge : graph.edges)
    observer.depends(graph.nodes[edge.from], graph.nodes[edge.to], nullptr);
  for (const DerivedEdge& edge : graph.plan.derived_edges) {
    observer.depends(graph.nodes[edge.from], graph.nodes[edge.to],
                     graph.declarations->uses[edge.use].resource->name.c_str());
  }
}

NodeRecord* begin_run(Fiber& self, GraphRun& run, Priority priority) {
  Graph& graph = run.graph;
  const ReportedUnit reported(self, [&] { return Unit{Unit::Kind::job, &run, run.name, run.priority}; });
  tell_observer([&](Observer& observer) { report_structure(observer, self, run); });
  Execution& execution = graph.execution;
  graph.run = &run;
  {
    const QueueLock lock(run.cancel_request);
    run.owns_parts = true;
    graph.lent = run.lent;
    graph.has_overflowed = false;
  }
  execution.priority = run.priority;
  execution.access = graph.declarations ? Access{graph.declarations.get()} : run.access_set->lender;
  execution.access.is_node = true;
  if (graph.declarations) graph.declarations->holder = run.access_set.get();
  graph.errors.begin_run(*run.access_set);
  graph.ready.begin_run(graph);
  return release_roots(self, graph, priority);
}

void skip_nodes(Graph& graph, Outcome outcome) {
  for (NodeRecord* const node : graph.nodes) node->result = static_cast<std::uint8_t>(outcome);
}

Work* start_run(Work& work, Fiber& self, Priority priority) {
  auto& run = static_cast<GraphRun&>(work);
  if (run.is_decided.exchange(true)) return Releaser(self, priority).finish(run, {}, false);
  Graph& graph = run.graph;
  JobResult result = result_before_start(run);
  if (run.checks_borrowed_data && has_marks(graph.plan.footprint.uses))
    take_on(result, result_from_data({*run.access_set, graph.plan.footprint.uses, run.name}));
  const bool starts = result.outcome == Outcome::done;
  if (!starts || graph.nodes.empty()) {
    skip_nodes(graph, result.outcome);
    return conclude(self, run, result, starts, priority);
  }
  return begin_run(self, run, priority);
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

// It is reported at once, and so counts as seen.
FaultRef make_refusal(const std::string& why) {
  FaultRef fault = make_fault("a graph run", why);
  mark_seen(fault.get());
  return fault;
}

bool is_clean_up(const Declarations& list, std::uint32_t node) {
  const AccessSet& holder = *list.holder;
  if (holder.job->always) return true;
  return holder.graph != 0 && graph_of(holder).declarations.get() == &list &&
         graph_of(holder).nodes[node]->always;
}

/// Puts a run behind the graph's last, and behind the earlier users of its data. Under `runs_mutex`, so that
/// runs declare their data in the order in which they queue.
struct RunLinker {
  void link(const JobOptions& options) {
    Graph& graph = run.graph;
    const Access lender = caller != nullptr ? caller->current->job->access : Access();
    // What the last run spoils must tell the jobs before this one from those after it.
    if (graph.last_run != nullptr || marked_resources != 0) ++current_epoch;
    const bool is_footprint =
        options.reads.empty() && options.writes.empty() && lender.declarations == nullptr;
    if (is_footprint && graph.last_access_set_is_footprint &&
        try_take_over_access_set(run, graph.last_access_set)) {
      run.access_set->lender = lender;
      return;
    }
    make_access_set(options, lender);
    const auto order_after = [&](Completion& earlier, const char* resource) {
      linker.add(&earlier, Waiting::for_order, resource);
      if (caller != nullptr)
        rivals.push_back({Ref<Completion>::share(&earlier), resource != nullptr ? resource : borrowed});
    };
    const bool has_entered = try_enter_access_set(run, order_after, [&] {
      if (graph.last_access_set)
        JobFollower{run.access_set.get(), nullptr, order_after}.follow(graph.last_access_set);
      if (caller != nullptr) deadlock = find_deadlock(*caller, rivals);
      return !deadlock;
    });
    if (!has_entered) return;
    previous_access_set = std::exchange(graph.last_access_set, run.access_set);
    graph.last_access_set_is_footprint = is_footprint;
  }

  void make_access_set(const JobOptions& options, Access lender) {
    run.access_set = Ref<AccessSet>::adopt(&make_pooled<AccessSet>());
    AccessSet& access_set = *run.access_set;
    access_set.state = 0;
    access_set.graph = run.graph.id;
    access_set.lender = lender;
    if (!run.graph.plan.problems.empty()) return;
    access_set.uses = run.graph.plan.footprint.uses;
    bool is_in_clean_up = false;
    for_each_lender(lender, [&](const Declarations& list, std::uint32_t node) {
      is_in_clean_up = is_in_clean_up || is_clean_up(list, node);
      const ResourceState* const shared = access_set.subtract(list, node);
      if (shared == nullptr) return;
      run.checks_borrowed_data = !is_in_clean_up;
      borrowed = shared->name.c_str();
    });
    if (options.reads.empty() && options.writes.empty()) return;
    access_set.add(options);
    run.declared = Ref<Declarations>::adopt(&make_pooled<Declarations>());
    run.declared->add(options);
    run.declared->normalize();
    run.declared->holder = &access_set;
    access_set.lender = {run.declared.get()};
  }

  GraphRun& run;
  Fiber* caller;  // If it is in a job, and waits for the run.
  Linker linker{run};
  PoolVector<Rival> rivals = {};   // What the caller will wait for.
  const char* borrowed = nullptr;  // A resource on which an earlier run may be waiting for the caller.
  std::optional<std::string> deadlock = {};
  Ref<AccessSet> previous_access_set = {};
};

// Says whether the run is ready.
bool queue_run(RunLinker& links, const JobOptions& options) {
  GraphRun& run = links.run;
  Graph& graph = run.graph;
  links.linker.add_all(options.after);
  std::unique_lock lock(graph.runs_mutex);
  compile(graph);
  const std::string problems = graph.plan.problems.empty() ? "" : describe_problems(graph.plan);
  run.least_urgent_part = std::max<Priority>(run.priority, graph.plan.least_urgent);
  run.needs = std::max<Priority>(run.needs, run.least_urgent_part);
  links.link(options);
  if (links.deadlock) run.is_decided = true;
  ++graph.unfinished_runs;
  run.previous = std::exchange(graph.last_run, &run);
  if (run.previous != nullptr) run.previous->next = &run;
  lock.unlock();
  if (!problems.empty()) {
    keep_first_fault(run.fault, make_refusal(problems));
    warn(Misuse::invalid_graph, {problems});
  }
  return links.linker.close();
}

// The run stays behind its rivals, and then ends without a look at the graph. This gives what stands for it.
Completion& withdraw(Fiber& self, const RunLinker& links) {
  Graph& graph = links.run.graph;
  const std::string why =
      join_text({"A TaskGraph cannot run, because it would deadlock: ", *links.deadlock,
                 ". Declare on the job all that the graph reads and writes, or use launch()."});
  const JobResult result{Outcome::failed, make_refusal(why)};
  KeptFault replaced(result.fault);
  {
    const std::lock_guard lock(graph.runs_mutex);
    std::swap(graph.last_fault, replaced);
    unlist(links.run);
    if (graph.last_access_set.get() == links.run.access_set.get())
      graph.last_access_set = links.previous_access_set;
    graph.last_access_set_is_footprint = false;
    if (graph.last_run == nullptr) skip_nodes(graph, Outcome::failed);
  }
  warn(Misuse::invalid_graph, {why});
  auto& refusal = make_pooled<Completion>(destroy_pooled_as<Completion, Counted>);
  refusal.kind = Completion::Kind::promise;
  Releaser(self).finish(refusal, result, false);
  return refusal;
}

GraphRun& make_run(Graph& graph) {
  auto& run = make_pooled<GraphRun>(graph);
  run.run = start_run;
  return run;
}

}  // namespace

}  // namespace detail

JobHandle TaskGraph::launch(const JobOptions& options) {
  using namespace detail;
  const Checkpoints checkpoints;
  Fiber& self = this_fiber();
  GraphRun& run = make_run(*graph_);
  if (admit_job(self, run, options)) {
    RunLinker links{run, nullptr};
    if (queue_run(links, options)) Releaser(self).release(run);
  }
  return HandleAccess::adopt(run);
}

JobHandle TaskGraph::run_here() {
  using namespace detail;
  checkpoint();
  Fiber& self = this_fiber();
  require_not_own_group(self, graph_);
  GraphRun& run = make_run(*graph_);
  JobHandle handle = HandleAccess::adopt(run);
  const JobOptions options{.name = "graph"};
  if (!admit_job(self, run, options)) return handle;
  RunLinker links{run, self.current->job != nullptr ? &self : nullptr};
  const bool is_ready = queue_run(links, options);
  if (is_ready) {
    lend_before_waiting(self, run);
    const auto held = Unfinished<Stage::held>::adopt(self);
    run_or_spawn(self, run, run.priority, graph_);
  }
  if (!is_ready && !links.deadlock) {
    links.deadlock = await_rivals(self, links.rivals);
    if (links.deadlock && run.is_decided.exchange(true)) return handle;  // A cancel has broken the cycle.
  }
  return links.deadlock ? HandleAccess::adopt(withdraw(self, links)) : handle;
}

void TaskGraph::cancel() {
  const detail::Checkpoints checkpoints;
  const std::lock_guard lock(graph_->runs_mutex);
  for (detail::GraphRun* run = graph_->last_run; run != nullptr; run = run->previous) detail::cancel(*run);
}

std::string TaskGraph::error() const {
  const std::lock_guard lock(graph_->runs_mutex);
  return detail::text_of(graph_->last_fault.get());
}

}  // namespace weft
