#include "flow/graph/nodes.hpp"

#include <utility>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

Priority priority_of(const Graph& graph, const NodeRecord& node) {
  return node.priority == NodeRecord::no_priority ? graph.execution.priority
                                                  : static_cast<Priority>(node.priority);
}

// A node that returns a Task waits for it, and so leaves the thread to that.
bool is_bound(const NodeRecord& node) { return thread_of(node) != nullptr && !node.type->returns_task; }

// While such a node is ready, its Work stands for whichever is best.
bool is_in_heaps(const Graph& graph, const NodeRecord& node) {
  return graph.ready.has_heaps() && thread_of(node) == nullptr &&
         priority_of(graph, node) == graph.execution.priority;
}

WEFT_NOINLINE void queue_node(Fiber& self, const Graph& graph, NodeRecord& node) {
  if (is_bound(node)) return thread_of(node)->push(self, node, priority_of(graph, node));
  spawn(EnterGuard(self).slot(), node, priority_of(graph, node));
}

WEFT_NOINLINE void record_result(Graph& graph, NodeRecord& node, const JobResult& result, bool ran) {
  node.result = static_cast<std::uint8_t>(static_cast<int>(result.outcome) | (ran ? NodeRecord::ran_bit : 0));
  if (result.outcome != Outcome::done) graph.errors.note(graph, node, result);
}

WEFT_NOINLINE bool skip_if_called_off(Graph& graph, NodeRecord& node) {
  JobResult result;
  if (!node.always && graph.errors.has_begun()) result = graph.errors.result_for(graph, node);
  const bool called_off =
      node.always ? is_cancelling_everything() : is_cancel_requested(graph.run->cancel_request);
  if (called_off || (thread_of(node) != nullptr && thread_of(node)->is_closed()))
    take_on(result, {Outcome::cancelled});
  if (result.outcome != Outcome::done) record_result(graph, node, result, false);
  return result.outcome != Outcome::done;
}

// Says whether it has called the node at all.
bool call_as_asked(Job& job, NodeRecord& node) {
  const NodeOptions& options = *node.options;
  for (const Ref<NodeQuery>& condition : options.conditions) {
    if (condition->ask(*condition) == 0 || !job.went_well()) return false;
  }
  const std::size_t count = options.count ? options.count->ask(*options.count) : 1;
  std::size_t calls = 0;
  for (; calls < count && job.went_well(); ++calls) {
    node.type->call(node);
    if (calls + 1 < count && (node.always ? is_cancelling_everything() : is_cancel_requested(*job.cancel)))
      job.saw_cancel = true;
  }
  return calls != 0;
}

WEFT_NOINLINE bool call_timed_or_as_asked(Graph& graph, Job& job, NodeRecord& node) {
  const Stopwatch stopwatch;
  const bool ran = node.options ? call_as_asked(job, node) : (node.type->call(node), true);
  if (graph.ready.times_nodes()) graph.ready.note_time(node, stopwatch.elapsed());
  return ran;
}

WEFT_ALWAYS_INLINE void call_node(Fiber& self, Graph& graph, NodeRecord& node) {
  constexpr std::uint8_t ran_well = static_cast<std::uint8_t>(Outcome::done) | NodeRecord::ran_bit;
  Completion& run = *graph.run;
  Job job{&node.name, &run.origin, &graph, &run.cancel_request, graph.execution.access, run.owner};
  job.is_shielded = node.always;
  if (graph.declarations) job.access.node = node.index;
  const EnteredJob entered(self, &job, priority_of(graph, node));
  const ReportedUnit reported(self, [&] {
    return Unit{Unit::Kind::graph_node, &node, reported_name(graph, node), self.current->priority};
  });
  if (graph.errors.has_begun() || is_cancel_requested(run.cancel_request) || node.options) [[unlikely]] {
    if (skip_if_called_off(graph, node)) return;
  }

  EnterGuard(self).slot().stats.jobs_run += 1;
  const bool ran = graph.ready.times_nodes() || node.options ? call_timed_or_as_asked(graph, job, node)
                                                             : (node.type->call(node), true);
  // A node that is only read stays in the cache of every core that has run it.
  if (!job.went_well() || node.result != ran_well || !ran) [[unlikely]] {
    record_result(graph, node, job.take_result(), ran);
  }
}

// The successors' counts have often just been written by another core, and the node's own work can hide those
// misses. Nodes lie in the order in which they were added, and that is mostly the order in which they run.
WEFT_ALWAYS_INLINE void prefetch_what_follows(const Graph& graph, const NodeRecord& node) {
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(&node) + 8 * platform::cache_line;
  // NOLINTBEGIN(performance-no-int-to-ptr): the address may lie beyond the arena, where no pointer may go.
  platform::prefetch_to_read(reinterpret_cast<const void*>(ahead));
  platform::prefetch_to_read(reinterpret_cast<const void*>(ahead + platform::cache_line));
  // NOLINTEND(performance-no-int-to-ptr)
  if (node.successor_count < 2) return;
  for (const NodeRecord* const successor : graph.plan.successors_of(node).first(2))
    graph.plan.unmet.prefetch(*successor);
}

// Keeps whichever of the two has the longer path, if the caller may run it, and queues the other.
WEFT_ALWAYS_INLINE void keep_or_queue(Fiber& self, const Graph& graph, NodeRecord* ready, NodeRecord*& kept,
                                      Priority priority) {
  const bool may_keep = priority_of(graph, *ready) == priority && !is_bound(*ready);
  if (may_keep && (kept == nullptr || ready->longest_path > kept->longest_path)) std::swap(ready, kept);
  if (ready != nullptr) queue_node(self, graph, *ready);
}

using Progress = Replica::Progress;

// For a node of the run before that of `replica`.
void meet_cross_edges(Replica& replica, NodeIndex node, const auto& on_ready) {
  for (const Replica::CrossEdge& edge : replica.edges_from(node)) {
    NodeRecord& successor = *replica.nodes[edge.to];
    if (!replica.plan.unmet.meet(*replica.nodes[node], successor)) continue;
    if (is_in_heaps(replica, successor)) replica.ready.add(successor, successor.index);
    on_ready(successor);
  }
}

// The next run cannot finish before this one, so its replica stays as it is meanwhile.
void hand_on(Fiber& self, Replica& replica, const NodeRecord& node) {
  if (node.index >= replica.progress.size()) return;  // A join.
  NodeRecord& original = static_cast<const Proxy&>(node).original;
  if (original.result != node.result) original.result = +node.result;
  if (replica.progress[node.index].exchange(Progress::finished) != Progress::followed) return;
  Replica& next = *replica.next;
  meet_cross_edges(next, node.index, [&](NodeRecord& ready) { queue_node(self, next, ready); });
}

// Once the last successor has been met the run may end, and the graph with it, unless one is kept.
template <bool IsReplica>
WEFT_ALWAYS_INLINE Work* run_any_node(Work& work, Fiber& self, Priority priority) {
  auto& graph = static_cast<Graph&>(*work.group);
  auto& queued = static_cast<NodeRecord&>(work);
  NodeRecord& node = is_in_heaps(graph, queued) ? graph.ready.take_best(self.slot) : queued;
  prefetch_what_follows(graph, node);
  call_node(self, graph, node);
  if constexpr (IsReplica) hand_on(self, static_cast<Replica&>(graph), node);
  if (node.successor_count == 0)
    return graph.plan.unmet.meet_sink(node) ? finish_run(self, graph, priority) : nullptr;

  NodeRecord* kept = nullptr;
  const bool must_count = node.shares_a_successor;
  for (NodeRecord* const successor : graph.plan.successors_of(node)) {
    if (must_count && !graph.plan.unmet.meet(node, *successor)) continue;
    if (is_in_heaps(graph, *successor)) graph.ready.add(*successor, successor->index);
    keep_or_queue(self, graph, successor, kept, priority);
  }
  return kept;
}

}  // namespace

NodeRecord* release_roots(Fiber& self, Graph& graph, Priority priority) {
  const std::span<NodeRecord* const> roots = graph.plan.roots;
  // All go into the heaps before any is queued, or a thief might start a short one ahead of the longest.
  for (unsigned heap = 0; NodeRecord* const root : roots) {
    if (is_in_heaps(graph, *root)) graph.ready.add(*root, heap++);
  }
  NodeRecord* kept = nullptr;
  for (NodeRecord* const root : roots) keep_or_queue(self, graph, root, kept, priority);
  return kept;
}

Work* run_node(Work& work, Fiber& self, Priority priority) {
  return run_any_node<false>(work, self, priority);
}

Work* run_replica_node(Work& work, Fiber& self, Priority priority) {
  return run_any_node<true>(work, self, priority);
}

NodeRecord* follow_run(Fiber& self, Replica& replica, Replica* earlier, Priority priority) {
  for (Atomic<Progress>& progress : replica.progress) progress = Progress::unfinished;
  if (earlier != nullptr) earlier->next = &replica;
  NodeRecord* kept = nullptr;
  for (NodeIndex node = 0; node < replica.progress.size(); ++node) {
    Progress unfinished = Progress::unfinished;
    if (earlier != nullptr && earlier->progress[node].compare_exchange_strong(unfinished, Progress::followed))
      continue;
    meet_cross_edges(replica, node,
                     [&](NodeRecord& ready) { keep_or_queue(self, replica, &ready, kept, priority); });
  }
  return kept;
}

}  // namespace weft::detail
