#include "flow/graph/critical_path_queue.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "scheduler/hooks/hooks.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail {
namespace {

// Timing and ranking a node cost up to some 100 ns, which is what it has to be worth many times over.
constexpr Nanoseconds node_worth_ranking = 2'000;

// One thread ranks, while all could be running nodes. So it is done again only after so long a node.
constexpr Nanoseconds running_between_rankings = 5'000;

// A trip through the heaps costs more cache misses, the more threads share them.
constexpr Nanoseconds node_worth_heaps_per_thread = 1'000;
constexpr Nanoseconds node_always_worth_heaps = 25'000;
constexpr unsigned threads_per_heap = 8;

// Paths that differ by less count as equal, or every thread would go to the same heap.
constexpr float clearly_longer = 1.02F;

// Up to this size, a first run is timed on spec. A larger graph must first show that it is slow.
constexpr std::size_t small_graph = 1024;

}  // namespace

void CriticalPathQueue::forget() {
  times_nodes_ = is_ranked_ = false;
  heap_count_ = 0;
  last_timed_run_ = 0;
}

void CriticalPathQueue::begin_run(const Structure& graph) {
  if (!std::exchange(has_run_, true)) times_nodes_ = graph.nodes.size() <= small_graph;
  if (is_simulated()) forget();  // A replay must not depend on real times.
  run_time_ = {};
}

void CriticalPathQueue::end_run(Structure& graph, bool went_well) {
  if (!went_well) return;
  const Nanoseconds elapsed = run_time_.elapsed();
  const auto nodes = static_cast<float>(graph.nodes.size());
  if (times_nodes_) {
    last_timed_run_ = elapsed;
    since_ranking_ = 0;
    rank(graph);
  }
  last_timed_run_ = std::min(last_timed_run_, elapsed);
  since_ranking_ += elapsed;
  const bool has_grown = elapsed * static_cast<float>(outline.workers + 1) >= node_worth_ranking * nodes &&
                         elapsed > 2 * last_timed_run_;
  times_nodes_ = has_grown || (is_ranked_ && since_ranking_ >= running_between_rankings * nodes);
}

void CriticalPathQueue::note_time(NodeRecord& node, Nanoseconds time) const {
  // A node is often held up, and never hurried; so a shorter time is believed at once.
  node.own_time = is_ranked_ && time > node.own_time ? (node.own_time + time) / 2 : time;
}

void CriticalPathQueue::rank(Structure& graph) {
  double total = 0;
  for (const NodeRecord* const node : graph.nodes) total += node->own_time;
  const auto mean = static_cast<Nanoseconds>(total / static_cast<double>(graph.nodes.size()));
  is_ranked_ = mean >= node_worth_ranking;

  for (auto position = static_cast<NodeIndex>(graph.nodes.size()); position-- > 0;) {
    NodeRecord& node = *graph.nodes[graph.node_at(position)];
    Nanoseconds rest = 0;
    for (const NodeRecord* const next : graph.plan.successors_of(node))
      rest = std::max(rest, next->longest_path);
    node.longest_path = is_ranked_ ? node.own_time + rest : 0;
  }
  std::ranges::sort(graph.plan.roots, {},
                    [](const NodeRecord* root) { return std::pair(-root->longest_path, root->index); });

  const unsigned threads = outline.workers + 1;
  const unsigned heaps = std::min<unsigned>((threads + threads_per_heap - 1) / threads_per_heap, 8);
  // Reserved whatever the answer, so that a warm graph does not allocate when its times change.
  for (Heap& heap : std::span(heaps_).first(heaps)) heap.entries.reserve(graph.nodes.size());
  const bool pays =
      mean >= std::min(node_worth_heaps_per_thread * static_cast<float>(threads), node_always_worth_heaps);
  heap_count_ = is_ranked_ && pays ? heaps : 0;
}

void CriticalPathQueue::add(NodeRecord& node, unsigned hint) {
  Heap& heap = heaps_[hint % heap_count_];
  const std::lock_guard lock(heap.lock);
  heap.entries.push_back({node.longest_path, &node});
  std::ranges::push_heap(heap.entries, {}, &Entry::longest_path);
  heap.top = heap.entries.front().longest_path;
}

// There is an entry for each caller, though others may take the ones that it sees. It passes over a heap that
// another thread is at, since that one is about to take its best.
NodeRecord& CriticalPathQueue::take_best(unsigned hint) {
  Backoff backoff;
  for (unsigned passed_over = 0;;) {
    unsigned best_heap = heap_count_;
    Nanoseconds longest = nothing;
    for (unsigned turn = 0; turn < heap_count_; ++turn) {
      const unsigned index = (hint + turn) % heap_count_;
      const Nanoseconds top = (passed_over >> index & 1U) == 0 ? +heaps_[index].top : nothing;
      if (top <= longest * (longest > 0 ? clearly_longer : 1)) continue;
      longest = top;
      best_heap = index;
    }
    if (best_heap == heap_count_) {
      passed_over = 0;
      backoff.pause();
      continue;
    }
    passed_over |= 1U << best_heap;
    Heap& heap = heaps_[best_heap];
    const std::unique_lock lock(heap.lock, std::try_to_lock);
    if (!lock || heap.entries.empty()) continue;
    std::ranges::pop_heap(heap.entries, {}, &Entry::longest_path);
    NodeRecord& best = *heap.entries.back().node;
    heap.entries.pop_back();
    heap.top = heap.entries.empty() ? nothing : heap.entries.front().longest_path;
    return best;
  }
}

}  // namespace weft::detail
