// Launching a run: putting it in line with its graph's other runs, and with the users of its data.
#include "flow/graph/launch.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "flow/completion/await.hpp"
#include "flow/completion/lending.hpp"
#include "flow/data/deadlock.hpp"
#include "flow/data/ordering.hpp"
#include "flow/graph/nodes.hpp"
#include "flow/graph/start.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/membership.hpp"
#include "flow/job/releaser.hpp"
#include "flow/job/submit_job.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/take_back.hpp"
#include "scheduler/wait/wait.hpp"

namespace weft {
namespace detail {
namespace {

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

// Whether what one run has declared for itself conflicts with anything of the other's.
bool has_conflict_with(const GraphRun& run, const GraphRun& other) {
  return run.declared && std::ranges::any_of(run.declared->uses, [&](const Use& own) {
           return std::ranges::any_of(other.access_set->uses, [&](const Use& use) {
             return use.resource == own.resource && (use.writes != 0 || own.writes != 0) &&
                    use.interval.begin < own.interval.end && own.interval.begin < use.interval.end;
           });
         });
}

/// Puts a run behind the graph's last, and behind the earlier users of its data. Under `runs_mutex`, so that
/// runs declare their data in the order in which they queue.
struct RunLinker {
  void link(const JobOptions& options) {
    Graph& graph = run.graph;
    const Access lender = caller != nullptr ? caller->current->job->access : Access();
    // What the last run spoils must tell the jobs before this one from those after it.
    if (graph.last_run != nullptr || marked_resources != 0) ++current_epoch;
    if (!graph.replicas.empty()) take_replica();
    const bool is_footprint =
        options.reads.empty() && options.writes.empty() && lender.declarations == nullptr;
    if (is_footprint && graph.last_access_set_is_footprint &&
        try_take_over_access_set(run, graph.last_access_set)) {
      run.access_set->lender = lender;
      return;
    }
    make_access_set(options, lender);
    const Completion* const overlapped = overlap_last_run();
    const auto order_after = [&](Completion& earlier, const char* resource) {
      if (&earlier == overlapped) return;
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

  // The nodes of a run that a job waits for may use that job's data, which no cross edge would order.
  void take_replica() {
    Graph& graph = run.graph;
    run.replica = graph.replicas[graph.next_replica++ % graph.replicas.size()];
    run.parts = run.replica;
    run.may_be_overlapped = caller == nullptr;
  }

  // Gives the run before, if this one need only wait for that to begin.
  const Completion* overlap_last_run() {
    GraphRun* const last = run.graph.last_run;
    if (!run.may_be_overlapped || last == nullptr || !last->may_be_overlapped ||
        last->replica == run.replica || last->access_set.get() != run.graph.last_access_set.get() ||
        has_conflict_with(run, *last) || has_conflict_with(*last, run))
      return nullptr;
    GraphRun* holder = last;
    while (holder != nullptr && holder->replica != run.replica) holder = holder->previous;
    linker.add(holder, Waiting::for_order);
    if (!last->has_begun) linker.add(last, Waiting::for_start);
    inherit_needs(run, *last);
    run.overlapped = Ref<Completion>::share(last);
    return last;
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
  std::unique_lock lock = lock_compiled(graph);
  const std::string problems = graph.plan.problems.empty() ? "" : describe_problems(graph.plan);
  run.least_urgent_part = std::max<Priority>(run.priority, graph.plan.least_urgent);
  run.needs = std::max<Priority>(run.needs, run.least_urgent_part);
  run.has_bound_nodes = graph.plan.has_bound_nodes;
  if (run.outer == nullptr) run.number = ++graph.runs_launched;
  const bool follows_unfinished_run = graph.last_run != nullptr;
  links.link(options);
  run.access_set->turn = ++graph.turns_taken;
  // A reset, or a job behind the outer run, must find it as old as the other nodes, whenever it starts.
  if (run.outer != nullptr) run.access_set->epoch = run.outer->run->access_set->epoch;
  tell_observer([&](Observer& observer) {
    // A run that has finished is gone, and most likely declared the same as this one.
    const bool overlaps = follows_unfinished_run ? run.overlapped.get() != nullptr
                                                 : run.may_be_overlapped && !has_conflict_with(run, run);
    observer.launched(&run, graph.id, overlaps ? graph.replicas.size() : 1);
  });
  if (links.deadlock) run.is_decided = true;
  ++graph.unfinished_runs;
  run.previous = std::exchange(graph.last_run, &run);
  if (run.previous != nullptr) run.previous->next = &run;
  lock.unlock();
  if (!problems.empty()) {
    keep_first_fault(run.fault, make_refusal(problems));
    warn(Misuse::invalid_graph, {problems});
  }
  join_its_group(run);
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

void require_outside_own_nodes(const Fiber& self, const Graph& graph) {
  require_not_own_group(self, &graph);
  const Job* const job = self.current->job;
  if (job == nullptr || job->group == nullptr || job->group->type != JobGroup::Type::graph) return;
  if (&static_cast<GraphRun*>(static_cast<RunParts*>(job->group)->run)->graph == &graph)
    abort_waiting_for_itself(*job);
}

// For a caller that is about to wait for the run. Gives what stands for it. `on_queued` is called before the
// run can start here.
JobHandle queue_and_start(Fiber& self, GraphRun& run, const Name& name, FunctionRef<void()> on_queued) {
  JobHandle handle = HandleAccess::adopt(run);
  const JobOptions options{.name = name};
  if (!admit_job(self, run, options)) return handle;
  RunLinker links{run, self.current->job != nullptr ? &self : nullptr};
  const bool is_ready = queue_run(links, options);
  on_queued();
  if (is_ready) {
    lend_before_waiting(self, run);
    const auto held = Unfinished<Stage::held>::adopt(self);
    run_or_spawn(self, run, run.priority, run.parts);
  }
  if (!is_ready && !links.deadlock) {
    links.deadlock = await_rivals(self, links.rivals);
    if (links.deadlock && run.is_decided.exchange(true)) return handle;  // A cancel has broken the cycle.
  }
  return links.deadlock ? HandleAccess::adopt(withdraw(self, links)) : handle;
}

}  // namespace

bool run_subgraph(Graph& graph, const NodeRecord& node) {
  checkpoint();
  Fiber& self = this_fiber();
  const Job& job = *self.current->job;
  GraphRun& run = make_run(graph);
  run.outer = static_cast<Graph*>(job.group);
  run.number = job.access.run;
  std::optional<ForwardedCancel> forwarded;
  const Name name = NameAccess::transient(reported_name(*run.outer, node));
  const JobHandle handle = queue_and_start(self, run, NameAccess::has_text(name) ? name : Name(nullptr), [&] {
    if (!node.always) forwarded.emplace(job.cancel, run);
  });
  Completion& ended = *HandleAccess::job_of(handle);
  await(ended, never);
  if (ended.outcome() == Outcome::done) return false;
  take_on_outcome_of(ended);
  return ended.ran();
}

}  // namespace detail

JobHandle TaskGraph::launch(const JobOptions& options) {
  using namespace detail;
  const Checkpoints checkpoints;
  Fiber& self = this_fiber();
  GraphRun& run = make_run(*graph_);
  if (admit_job(self, run, options)) {
    if (!NameAccess::has_text(run.name) && NameAccess::has_text(graph_->name)) run.name = graph_->name;
    RunLinker links{run, nullptr};
    if (queue_run(links, options)) Releaser(self).release(run);
  }
  return HandleAccess::adopt(run);
}

JobHandle TaskGraph::run_here() {
  using namespace detail;
  checkpoint();
  Fiber& self = this_fiber();
  require_outside_own_nodes(self, *graph_);
  return queue_and_start(self, make_run(*graph_),
                         NameAccess::has_text(graph_->name) ? graph_->name : Name("graph"), [] {});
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
