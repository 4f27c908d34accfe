// Longest path first: list scheduling by bottom level, as in HLFET.
//
// A graph whose nodes take microseconds is timed node by node now and then, and each node is ranked by the
// longest path that starts with it. Its roots are queued in that order, and a thread goes on with the best
// successor that it has made ready. Neither shares anything. Where nodes are long enough to pay for more,
// ready nodes also go into heaps, one for every few threads, and what the deques hold only stands for "the
// best ready node". A graph of tiny nodes is timed only as a whole, to notice if they grow.
#pragma once

#include <array>
#include <cstdint>

#include "base/spin_lock.hpp"
#include "base/stopwatch.hpp"
#include "flow/graph/structure.hpp"

namespace weft::detail {

class CriticalPathQueue {
 public:
  /// For a graph that has changed.
  void forget();

  void begin_run(const Structure& graph);
  void end_run(Structure& graph, bool went_well);

  /// These hold for a whole run.
  bool times_nodes() const { return times_nodes_; }
  bool has_heaps() const { return heap_count_ != 0; }

  void note_time(NodeRecord& node, Nanoseconds time) const;

  /// Calls that may come together should differ in their `hint`.
  void add(NodeRecord& node, unsigned hint);
  /// Once for each add().
  NodeRecord& take_best(unsigned hint);

 private:
  friend struct DebugLayout;

  struct Entry {
    Nanoseconds longest_path;
    NodeRecord* node;
  };

  static constexpr Nanoseconds nothing = -1;

  struct alignas(platform::cache_line) Heap {
    SpinLock lock;
    Relaxed<Nanoseconds> top{nothing};
    PoolVector<Entry> entries;
  };

  void rank(Structure& graph);

  bool times_nodes_ = false;
  bool is_ranked_ = false;
  bool has_run_ = false;
  unsigned heap_count_ = 0;
  Stopwatch run_time_;
  Nanoseconds last_timed_run_ = 0;
  Nanoseconds since_ranking_ = 0;  // Of running.
  std::array<Heap, 8> heaps_;
};

}  // namespace weft::detail
