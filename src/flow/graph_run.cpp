// Launching, starting and finishing a run.
#include "flow/graph_run.hpp"

#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "flow/claims.hpp"
#include "flow/deadlock.hpp"
#include "flow/submit_job.hpp"
#include "scheduler/flag.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/take_back.hpp"
#include "scheduler/wait.hpp"
#include "scheduler/work_loop.hpp"

namespace weft {
namespace detail {
namespace {

// Under `runs_mutex`.
void unlist(GraphRun& run) {
  if (run.previous != nullptr) run.previous->next = run.next;
  (run.next != nullptr ? run.next->previous : run.graph.last_run) = run.previous;
  --run.graph.unfinished_runs;
}

Graph& graph_of(const Claim& run) { return static_cast<GraphRun*>(run.job)->graph; }

// What its nodes have declared, they have marked themselves.
void spoil_for_run(GraphRun& run, const Verdict& verdict, bool ran) {
  const Claim& claim = *run.claim;
  if (!ran) return spoil({claim, claim.uses, run.name}, verdict, false);
  if (run.lent) return spoil({claim, run.lent->uses, run.name}, verdict, true);
  for_each_lender(claim.lender, [](const Declarations& list, std::uint32_t) {
    if (list.holder->graph != 0) graph_of(*list.holder).errors.alert();
  });
}

// The graph is free to be changed or destroyed once the run has been published, so that comes last.
Work* conclude(Fiber& self, GraphRun& run, const Verdict& verdict, bool ran, Priority band) {
  if (ran && run.lent && has_marks(run.lent->uses)) mend(*run.claim, *run.lent);
  if (verdict.outcome != Outcome::done) spoil_for_run(run, verdict, ran);
  if (run.lent) run.lent->holder = nullptr;
  KeptFault replaced(verdict.fault);
  {
    const std::lock_guard lock(run.graph.runs_mutex);
    std::swap(run.graph.last_fault, replaced);
    unlist(run);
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
  execution.access = graph.declarations ? Access{graph.declarations.get()} : run.claim->lender;
  execution.access.is_node = true;
  if (graph.declarations) graph.declarations->holder = run.claim.get();
  graph.errors.begin_run(*run.claim);
  execution.unfinished_sinks.store(graph.plan.sink_count,
                                   std::memory_order_relaxed);  // The queues publish it.
  graph.ranking.begin_run(graph);
  return release_roots(self, graph, band);
}

void skip_nodes(Graph& graph, Outcome outcome) {
  for (NodeRecord* const node : graph.nodes) node->result = static_cast<std::uint8_t>(outcome);
}

Work* start_run(Work& work, Fiber& self, Priority band) {
  auto& run = static_cast<GraphRun&>(work);
  if (run.is_decided.exchange(true)) return Releaser(self, band).finish(run, {}, false);
  Graph& graph = run.graph;
  Verdict verdict = verdict_before_start(run);
  if (run.checks_borrowed_data && has_marks(graph.plan.footprint.uses))
    take_on(verdict, verdict_from_data({*run.claim, graph.plan.footprint.uses, run.name}));
  const bool starts = verdict.outcome == Outcome::done;
  if (!starts || graph.nodes.empty()) {
    skip_nodes(graph, verdict.outcome);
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

// It is reported at once, and so counts as seen.
FaultRef make_refusal(const std::string& why) {
  FaultRef fault = make_fault("a graph run", why);
  mark_seen(fault.get());
  return fault;
}

bool is_clean_up(const Declarations& list, std::uint32_t node) {
  const Claim& holder = *list.holder;
  if (holder.job->always) return true;
  return holder.graph != 0 && graph_of(holder).declarations.get() == &list &&
         graph_of(holder).nodes[node]->always;
}

/// Puts a run behind the graph's last, and behind the earlier users of its data. Under `runs_mutex`, so that
/// runs declare their data in the order in which they queue.
struct RunLinker {
  void link(const JobOptions& options) {
    Graph& graph = run.graph;
    const Access lender = caller != nullptr ? caller->frame->job->access : Access();
    // What the last run spoils must tell the jobs before this one from those after it.
    if (graph.last_run != nullptr || marked_resources != 0) ++current_epoch;
    const bool is_footprint =
        options.reads.empty() && options.writes.empty() && lender.declarations == nullptr;
    if (is_footprint && graph.last_claim_is_footprint && try_take_over_claim(run, graph.last_claim)) {
      run.claim->lender = lender;
      return;
    }
    make_claim(options, lender);
    const auto order_after = [&](Completion& earlier, const char* resource) {
      linker.add(&earlier, Waiting::for_order, resource);
      if (caller != nullptr)
        rivals.push_back({Ref<Completion>::share(&earlier), resource != nullptr ? resource : borrowed});
    };
    const bool has_entered = try_enter_claim(run, order_after, [&] {
      if (graph.last_claim) JobFollower{run.claim.get(), nullptr, order_after}.follow(graph.last_claim);
      if (caller != nullptr) deadlock = find_deadlock(*caller, rivals);
      return !deadlock;
    });
    if (!has_entered) return;
    previous_claim = std::exchange(graph.last_claim, run.claim);
    graph.last_claim_is_footprint = is_footprint;
  }

  void make_claim(const JobOptions& options, Access lender) {
    run.claim = Ref<Claim>::adopt(&make_pooled<Claim>());
    Claim& claim = *run.claim;
    claim.state = 0;
    claim.graph = run.graph.id;
    claim.lender = lender;
    if (!run.graph.plan.problems.empty()) return;
    claim.uses = run.graph.plan.footprint.uses;
    bool is_in_clean_up = false;
    for_each_lender(lender, [&](const Declarations& list, std::uint32_t node) {
      is_in_clean_up = is_in_clean_up || is_clean_up(list, node);
      const ResourceState* const shared = claim.subtract(list, node);
      if (shared == nullptr) return;
      run.checks_borrowed_data = !is_in_clean_up;
      borrowed = shared->name.c_str();
    });
    if (options.reads.empty() && options.writes.empty()) return;
    claim.add(options);
    run.lent = Ref<Declarations>::adopt(&make_pooled<Declarations>());
    run.lent->add(options);
    run.lent->normalize();
    run.lent->holder = &claim;
    claim.lender = {run.lent.get()};
  }

  GraphRun& run;
  Fiber* caller;  // If it is in a job, and waits for the run.
  Linker linker{run};
  PoolVector<Rival> rivals = {};   // What the caller will wait for.
  const char* borrowed = nullptr;  // A resource on which an earlier run may be waiting for the caller.
  std::optional<std::string> deadlock = {};
  Ref<Claim> previous_claim = {};
};

// Says whether the run is ready.
bool queue_run(RunLinker& links, const JobOptions& options) {
  GraphRun& run = links.run;
  Graph& graph = run.graph;
  for (const JobHandle& earlier : options.after)
    links.linker.add(HandleAccess::job_of(earlier), Waiting::for_outcome);
  std::unique_lock lock(graph.runs_mutex);
  compile(graph);
  const std::string problems = graph.plan.problems.empty() ? "" : describe_problems(graph.plan);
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
  const Verdict verdict{Outcome::failed, make_refusal(why)};
  KeptFault replaced(verdict.fault);
  {
    const std::lock_guard lock(graph.runs_mutex);
    std::swap(graph.last_fault, replaced);
    unlist(links.run);
    if (graph.last_claim.get() == links.run.claim.get()) graph.last_claim = links.previous_claim;
    graph.last_claim_is_footprint = false;
    if (graph.last_run == nullptr) skip_nodes(graph, Outcome::failed);
  }
  warn(Misuse::invalid_graph, {why});
  auto& refusal = make_pooled<Completion>(destroy_pooled_as<Completion, Counted>);
  refusal.kind = Completion::Kind::promise;
  Releaser(self).finish(refusal, verdict, false);
  return refusal;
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
  Verdict verdict = graph.errors.conclude(graph);
  graph.ranking.end_run(graph, verdict.outcome == Outcome::done);
  if (graph.declarations) graph.declarations->holder = nullptr;
  return conclude(self, *graph.execution.run, verdict, true, band);
}

void wait_for_runs(Graph& graph) {
  std::unique_lock lock(graph.runs_mutex);
  const Ref<Completion> last = graph.last_claim ? graph.last_claim->unfinished_job() : Ref<Completion>();
  lock.unlock();
  if (last) await(*last, never);
}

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
  RunLinker links{run, self.frame->job != nullptr ? &self : nullptr};
  const bool is_ready = queue_run(links, options);
  if (is_ready && !try_start_in_place(self, run)) Releaser(self).release(run);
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
