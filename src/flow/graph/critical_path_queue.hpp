// Longest path first.
//
// A graph whose nodes take microseconds is timed node by node, and each node is ranked by the longest path
// that starts with it. Ready nodes then go into one heap, and what the queues hold only stands for "the best
// ready node". A graph of tiny nodes could not pay for that, and is timed only as a whole, to notice if they
// grow.
#pragma once

#include <cstdint>

#include "base/spin_lock.hpp"
#include "base/stopwatch.hpp"
#include "weft/detail/node_record.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {

struct Graph;

class CriticalPathQueue {
 public:
  /// For a graph that has changed.
  void forget();

  void begin_run(const Graph& graph);
  void end_run(const Graph& graph, bool went_well);

  /// These hold for a whole run.
  bool times_nodes() const { return times_nodes_; }
  bool orders_nodes() const { return orders_nodes_; }

  void note_time(const NodeRecord& node, Nanoseconds time);

  void add_ready(const NodeRecord& node);
  /// Once for each add_ready().
  NodeRecord& take_best(const Graph& graph);

 private:
  struct Timing {
    Nanoseconds own = 0;
    Nanoseconds longest_path = 0;
  };

  auto by_longest_path() const {
    return [this](std::uint32_t node) { return timings_[node].longest_path; };
  }

  Nanoseconds rank(const Graph& graph);

  bool times_nodes_ = false;
  bool orders_nodes_ = false;
  bool has_run_ = false;
  Stopwatch run_time_;
  Nanoseconds last_timed_run_ = 0;
  PoolVector<Timing> timings_;
  alignas(platform::cache_line) SpinLock lock_;
  PoolVector<std::uint32_t> ready_;  // A heap of indices.
};

}  // namespace weft::detail
