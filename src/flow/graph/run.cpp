#include "flow/graph/run.hpp"

#include <mutex>
#include <utility>

#include "flow/completion/await.hpp"
#include "flow/job/releaser.hpp"
#include "flow/job/run_job.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail {
namespace {

// What its nodes have declared, they have marked themselves.
void spoil_for_run(GraphRun& run, const JobResult& result, bool ran) {
  const AccessSet& access_set = *run.access_set;
  if (!ran) return spoil({access_set, access_set.uses, run.name}, result, false);
  if (run.declared) return spoil({access_set, run.declared->uses, run.name}, result, true);
  for_each_lender(access_set.lender, [](const Declarations& list, std::uint32_t) {
    if (list.holder->graph != 0) graph_of(*list.holder).errors.alert();
  });
}

void clear_marks(GraphRun& run) {
  Graph& graph = run.running_graph();
  graph.errors.mend_what_was_written(graph);
  if (run.declared && has_marks(run.declared->uses)) mend(*run.access_set, *run.declared);
  if (has_marks(run.access_set->uses)) erase_lapsed_marks(*run.access_set);
}

// It goes back to being held. Its result waits where a dependency's would.
Work* conclude_after(Fiber& self, GraphRun& run, Completion& earlier, JobResult result, bool ran,
                     Priority priority) {
  run.started = true;
  run.has_run = ran;
  run.fault = result.fault.disown();
  run.cut_short = result.outcome == Outcome::cancelled;
  run.run = [](Work& work, Fiber& fiber, Priority level) {
    auto& held = static_cast<GraphRun&>(work);
    return conclude(fiber, held, result_kept_in(held), held.has_run, level);
  };
  return hold_until_finished(self, run, earlier, Waiting::for_order).close()
             ? Releaser(self, priority).release(run)
             : nullptr;
}

Ref<Completion> take_overlapped(GraphRun& run) {
  const QueueLock lock(run.cancel_request);
  return std::exchange(run.overlapped, {});
}

}  // namespace

void skip_nodes(Graph& graph, Outcome outcome) {
  for (NodeRecord* const node : graph.nodes) node->result = static_cast<std::uint8_t>(outcome);
}

void unlist(GraphRun& run) {
  if (run.previous != nullptr) run.previous->next = run.next;
  (run.next != nullptr ? run.next->previous : run.graph.last_run) = run.previous;
  --run.graph.unfinished_runs;
}

// The graph is free to be changed or destroyed once the run has been published, so that comes last.
Work* conclude(Fiber& self, GraphRun& run, const JobResult& result, bool ran, Priority priority) {
  if (run.overlapped) {
    const Ref<Completion> earlier = take_overlapped(run);
    if (earlier->outcome() == Outcome::pending)
      return conclude_after(self, run, *earlier, result, ran, priority);
  }
  ran ? clear_marks(run) : skip_nodes(run.graph, result.outcome);
  if (result.outcome != Outcome::done) spoil_for_run(run, result, ran);
  if (run.declared) run.declared->holder = nullptr;
  KeptFault replaced(result.fault);
  {
    const std::lock_guard lock(run.graph.runs_mutex);
    std::swap(run.graph.last_fault, replaced);
    unlist(run);
  }
  return Releaser(self, priority).finish(run, result, ran);
}

Work* finish_run(Fiber& self, Graph& graph, Priority priority) {
  JobResult result = graph.errors.take_result();
  graph.ready.end_run(graph, result.outcome == Outcome::done);
  if (graph.declarations) graph.declarations->holder = nullptr;
  auto& run = static_cast<GraphRun&>(*graph.run);
  if (run.replica != nullptr) run.replica->run_number = 0;
  {
    const QueueLock lock(run.cancel_request);
    run.owns_parts = false;
  }
  return conclude(self, run, result, true, priority);
}

void wait_for_runs(Graph& graph) {
  std::unique_lock lock(graph.runs_mutex);
  const Ref<Completion> last =
      graph.last_access_set ? graph.last_access_set->unfinished_job() : Ref<Completion>();
  lock.unlock();
  if (last) await(*last, never);
}

}  // namespace weft::detail
