// Running nodes. A node that ends runs one of the successors that it has made ready, and queues the others.
#include <atomic>

#include "flow/graph/run.hpp"
#include "scheduler/worker/find_work.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

Priority priority_of(const Graph& graph, const NodeRecord& node) {
  return node.priority == NodeRecord::no_priority ? graph.execution.priority
                                                  : static_cast<Priority>(node.priority);
}

// Such a node is in the ranking's heap while it is ready, and its Work stands for whichever is best.
bool is_ranked(const Graph& graph, const NodeRecord& node) {
  return graph.ranking.orders_nodes() && !node.thread && priority_of(graph, node) == graph.execution.priority;
}

WEFT_NOINLINE void queue_node(Fiber& self, NodeRecord& node, Priority priority) {
  if (node.thread) {
    EnterGuard(self).slot().ledger.begun.add();
    node.thread->push(self, node);
    return;
  }
  const EnterGuard guard(self);
  guard.slot().ledger.begun.add();
  push_job(guard.slot(), node, priority);
}

// Says whether that was the node's last unmet predecessor. An only one needs no atomic.
WEFT_ALWAYS_INLINE bool meet_predecessor(NodeRecord& node) {
  if (node.predecessors == 1) return true;
  // Acquire and release pair with each other, and carry what every predecessor wrote to the last. Whoever
  // sees 1 is that last one, and sets the count for the next run, which a later release publishes.
  if (node.unmet.load(std::memory_order_acquire) != 1 &&
      node.unmet.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return false;
  node.unmet.store(node.predecessors, std::memory_order_relaxed);
  return true;
}

void record_result(Graph& graph, NodeRecord& node, const JobResult& result, bool ran) {
  node.result =
      static_cast<std::uint8_t>(static_cast<int>(result.outcome) | (ran ? NodeRecord::ran_bit : 0));
  if (result.outcome != Outcome::done) graph.errors.note(graph, node, result);
}

JobResult verdict_before_node(Graph& graph, const NodeRecord& node, const Job& job) {
  JobResult result;
  if (!node.always && graph.errors.has_begun()) result = graph.errors.result_for(graph, node);
  const bool called_off = node.always ? is_cancelling_everything() : is_cancel_requested(*job.cancel);
  if (called_off || (node.thread && node.thread->is_closed())) take_on(result, {Outcome::cancelled});
  return result;
}

WEFT_NOINLINE void call_with_care(Fiber& self, Graph& graph, NodeRecord& node, Job& job) {
  job.name = node.name;
  if (graph.declarations) job.access.node = node.index;
  checkpoint();
  const ReportedUnit reported(self, [&] {
    return Unit{Unit::Kind::graph_node, &node, node.name, self.current->priority, graph.execution.run};
  });
  const JobResult result = verdict_before_node(graph, node, job);
  if (result.outcome != Outcome::done) {
    record_result(graph, node, result, false);
    return;
  }
  EnterGuard(self).slot().stats.jobs_run += 1;
  if (graph.ranking.times_nodes()) {
    const Stopwatch stopwatch;
    node.type->call(node);
    graph.ranking.note_time(node, stopwatch.elapsed());
  } else {
    node.type->call(node);
  }
  record_result(graph, node, job.take_result(), true);
  job.saw_cancel = false;
}

WEFT_NOINLINE void record_bad_end(Graph& graph, NodeRecord& node, Job& job) {
  record_result(graph, node, job.take_result(), true);
  job.saw_cancel = false;
}

// Their counts have often just been written by another core. The node's own work can hide those misses.
WEFT_ALWAYS_INLINE void prefetch_successors(const Graph& graph, const NodeRecord& node) {
  if (node.successor_count < 2) return;
  for (const NodeRecord* const successor : graph.plan.successors_of(node).first(2)) {
    platform::prefetch_to_write(&successor->unmet);
    platform::prefetch_to_write(&successor->type);
  }
}

// Nodes lie in the order in which they were added, and that is mostly the order in which they run.
WEFT_ALWAYS_INLINE void prefetch_later_nodes(const NodeRecord& node) {
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(&node) + 8 * platform::cache_line;
  // NOLINTBEGIN(performance-no-int-to-ptr): the address may lie beyond the arena, where no pointer may go.
  platform::prefetch_to_read(reinterpret_cast<const void*>(ahead));
  platform::prefetch_to_read(reinterpret_cast<const void*>(ahead + platform::cache_line));
  // NOLINTEND(performance-no-int-to-ptr)
}

// Calls a node, and then its sequels for as long as nothing needs attention. Gives the last.
WEFT_ALWAYS_INLINE NodeRecord& call_plainly(Fiber& self, Graph& graph, NodeRecord& first, Job& job,
                                            const Registry& registry, Priority priority) {
  constexpr std::uint8_t ran_well = static_cast<std::uint8_t>(Outcome::done) | NodeRecord::ran_bit;
  const bool declares_data = bool{graph.declarations};
  const WaitQueue& cancel_request = *job.cancel;
  NodeRecord* node = &first;
  std::uint64_t calls = 1;
  for (;; node = node->sequel, ++calls) {
    prefetch_later_nodes(*node);
    job.name = node->name;
    if (declares_data) job.access.node = node->index;
    node->type->call(*node);
    // A node that is only read stays in the cache of every core that has run it.
    if (node->result != ran_well) [[unlikely]] {
      node->result = ran_well;
    }
    if (!job.went_well()) [[unlikely]] {
      record_bad_end(graph, *node, job);
      break;
    }
    if (node->sequel == nullptr || cancel_request.value() != 0 || graph.errors.has_begun() ||
        !is_calm(*self.thread, core, priority))
      break;
  }
  self.thread->slot->stats.jobs_run += calls;
  return *node;
}

struct Release {
  Priority priority;
  bool may_keep;
  bool may_be_ranked;
};

// Gives the node if it is now ready, and the caller is to run it.
WEFT_ALWAYS_INLINE NodeRecord* release_successor(Fiber& self, Graph& graph, NodeRecord& node, Release how) {
  if (!meet_predecessor(node)) return nullptr;
  const Priority priority = priority_of(graph, node);
  if (how.may_be_ranked && is_ranked(graph, node)) graph.ranking.add_ready(node);
  if (how.may_keep && priority == how.priority && !node.thread) [[likely]] {
    return &node;
  }
  queue_node(self, node, priority);
  return nullptr;
}

// Queues those that are now ready, but for one that the caller can run itself. Once the last has gone the run
// may end, and the graph with it, unless one is kept.
WEFT_ALWAYS_INLINE NodeRecord* release_successors(Fiber& self, Graph& graph, const NodeRecord& node,
                                                  Release how) {
  const auto successors = graph.plan.successors_of(node);
  if (successors.size() == 1) return release_successor(self, graph, *successors.front(), how);
  NodeRecord* kept = nullptr;
  for (NodeRecord* const successor : successors) {
    if (release_successor(self, graph, *successor, how) == nullptr) continue;
    kept = successor;
    how.may_keep = false;
  }
  return kept;
}

// Runs nodes for as long as each releases another. Says whether the last of them has ended the run.
bool run_chain(Fiber& self, Graph& graph, NodeRecord& first, Priority priority) {
  const bool may_go_on = !first.thread && !(self.pooled && self.thread->home->runs_one_job());
  const bool is_plain =
      may_go_on && self.pooled && !graph.ranking.times_nodes() && !graph.ranking.orders_nodes();
  WaitQueue& cancel_request = graph.execution.run->cancel_request;
  Job job{nullptr, &graph, &cancel_request, graph.execution.access};
  const EnteredJob frame(self, &job, priority_of(graph, first));
  const Registry* const core = is_plain ? &self.thread->slot->core : nullptr;
  for (NodeRecord* next = &first; next != nullptr;) {
    // This is the loop that tiny nodes live in.
    if (is_plain && is_calm(*self.thread, *core, priority) && !graph.errors.has_begun() &&
        cancel_request.value() == 0) [[likely]] {
      prefetch_successors(graph, *next);
      const NodeRecord& last = call_plainly(self, graph, *next, job, *core, priority);
      if (last.successor_count == 0) return --graph.execution.unfinished_sinks == 0;
      next = release_successors(self, graph, last, {.priority = priority, .may_keep = true, .may_be_ranked = false});
      continue;
    }
    if (next != &first && (should_step_aside(self, priority) || choose(2) == 1)) {
      queue_node(self, *next, priority);
      return false;
    }
    NodeRecord& node = is_ranked(graph, *next) ? graph.ranking.take_best(graph) : *next;
    prefetch_successors(graph, node);
    call_with_care(self, graph, node, job);
    if (node.successor_count == 0) return --graph.execution.unfinished_sinks == 0;
    next =
        release_successors(self, graph, node, {.priority = priority, .may_keep = may_go_on, .may_be_ranked = true});
  }
  return false;
}

}  // namespace

NodeRecord* release_roots(Fiber& self, Graph& graph, Priority priority) {
  const bool may_keep = !graph.execution.run->thread;
  const std::span<NodeRecord* const> roots = graph.plan.roots;
  // All go into the heap before any is queued, or a thief might start a short one ahead of the longest.
  for (NodeRecord* const root : roots) {
    if (is_ranked(graph, *root)) graph.ranking.add_ready(*root);
  }
  NodeRecord* kept = nullptr;
  for (NodeRecord* const root : roots) {
    const Priority its_band = priority_of(graph, *root);
    if (kept == nullptr && may_keep && its_band == priority && !root->thread) {
      kept = root;
    } else {
      queue_node(self, *root, its_band);
    }
  }
  if (kept == nullptr || !should_step_aside(self, priority)) return kept;
  queue_node(self, *kept, priority);
  return nullptr;
}

Work* run_nodes_from(Fiber& self, Graph& graph, NodeRecord& first, Priority priority) {
  return run_chain(self, graph, first, priority) ? finish_run(self, graph, priority) : nullptr;
}

Work* run_node(Work& work, Fiber& self, Priority priority) {
  return run_nodes_from(self, *static_cast<Graph*>(const_cast<void*>(work.group)),
                        static_cast<NodeRecord&>(work), priority);
}

}  // namespace weft::detail
