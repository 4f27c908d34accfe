#include "flow/graph/critical_path_queue.hpp"

#include <algorithm>
#include <mutex>

#include "flow/graph/graph.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/hooks/hooks.hpp"

namespace weft::detail {
namespace {

// Timing and ordering a node cost up to some 100 ns, which is what it has to be worth many times over.
constexpr Nanoseconds node_worth_ordering = 2'000;

// Up to this size, a first run is timed on spec. A larger graph must first show that it is slow.
constexpr std::size_t small_graph = 1024;

}  // namespace

void CriticalPathQueue::forget() {
  times_nodes_ = orders_nodes_ = false;
  last_timed_run_ = 0;
  timings_.clear();
}

void CriticalPathQueue::begin_run(const Graph& graph) {
  if (!std::exchange(has_run_, true)) times_nodes_ = graph.nodes.size() <= small_graph;
  if (is_simulated()) times_nodes_ = orders_nodes_ = false;
  if (times_nodes_) timings_.resize(graph.nodes.size());
  run_time_ = {};
}

void CriticalPathQueue::end_run(const Graph& graph, bool went_well) {
  if (!went_well) return;
  const Nanoseconds elapsed = run_time_.elapsed();
  const Nanoseconds enough_work = node_worth_ordering * static_cast<float>(graph.nodes.size());
  if (times_nodes_) {
    last_timed_run_ = elapsed;
    // Reserved whatever the answer, so that a warm graph does not allocate when its times change.
    ready_.reserve(graph.nodes.size());
    times_nodes_ = orders_nodes_ = rank(graph) >= enough_work;
  } else {
    last_timed_run_ = std::min(last_timed_run_, elapsed);
    times_nodes_ =
        elapsed * static_cast<float>(outline.workers + 1) >= enough_work && elapsed > 2 * last_timed_run_;
  }
}

void CriticalPathQueue::note_time(const NodeRecord& node, Nanoseconds time) {
  Nanoseconds& known = timings_[node.index].own;
  // A node is often held up, and never hurried; so a shorter time is believed at once.
  known = orders_nodes_ && time > known ? (known + time) / 2 : time;
}

// Gives the total time of the nodes.
Nanoseconds CriticalPathQueue::rank(const Graph& graph) {
  double total = 0;
  for (auto position = static_cast<NodeIndex>(graph.nodes.size()); position-- > 0;) {
    const NodeRecord& node = *graph.nodes[graph.node_at(position)];
    Nanoseconds rest = 0;
    for (const NodeRecord* const next : graph.plan.successors_of(node))
      rest = std::max(rest, timings_[next->index].longest_path);
    Timing& timing = timings_[node.index];
    timing.longest_path = timing.own + rest;
    total += timing.own;
  }
  return static_cast<Nanoseconds>(total);
}

void CriticalPathQueue::add_ready(const NodeRecord& node) {
  const std::lock_guard lock(lock_);
  ready_.push_back(node.index);
  std::ranges::push_heap(ready_, {}, by_longest_path());
}

NodeRecord& CriticalPathQueue::take_best(const Graph& graph) {
  const std::lock_guard lock(lock_);
  std::ranges::pop_heap(ready_, {}, by_longest_path());
  const NodeIndex best = ready_.back();
  ready_.pop_back();
  return *graph.nodes[best];
}

}  // namespace weft::detail
