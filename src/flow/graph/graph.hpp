// The state behind a TaskGraph: its structure, and its runs.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

#include "flow/completion/edges.hpp"
#include "flow/graph/critical_path_queue.hpp"
#include "flow/graph/run_errors.hpp"
#include "weft/graph.hpp"

namespace weft::detail {

struct GraphRun;

/// What the nodes of one run share. Runs do not overlap.
struct Execution {
  Priority priority = Priority::normal;
  Access access;  // Of every node, but for its index.
};

struct Graph : RunParts, Structure {
  explicit Graph(Edges edge_mode);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  void clear();

  /// Aborts if it is running, and otherwise drops the plan.
  void prepare_to_change() {
    if (unfinished_runs != 0) [[unlikely]] {
      abort_in_use();
    }
    is_compiled = false;
    nodes.resize(nodes.size() - std::exchange(plan.join_count, 0));
  }

  /// Whether it has already been prepared to change, and the list need not grow.
  template <class T>
  bool can_add_to(const PoolVector<T>& list) const {
    return !is_compiled && list.size() != list.capacity();
  }

  const Edges mode;
  const std::uint64_t id;
  std::uint32_t generation;  // Tells its Nodes from those of its past, and of a past graph at its address.
  Arena arena;
  PoolVector<NodeIndex> with_unknown_edges;
  PoolVector<Ref<ResourceState>> resources;  // Those declared, which a graph may outlive.
  bool needs_destructors = false;            // Most graphs can forget their nodes without visiting them.

  bool is_compiled = false;
  CriticalPathQueue ready;
  RunErrors errors;
  Execution execution;

  std::mutex runs_mutex;           // Guards the rest, and compiling.
  GraphRun* last_run = nullptr;    // Of those that have not concluded.
  Ref<AccessSet> last_access_set;  // Unlike a run, it keeps no exception or name alive.
  bool last_access_set_is_footprint = false;
  Atomic<unsigned> unfinished_runs{0};
  KeptFault last_fault;

 private:
  [[noreturn]] void abort_in_use() const;
};

/// Brings the plan up to date. Under `runs_mutex`.
void compile(Graph& graph);

/// For Edges::manual, once the plan has the explicit edges: makes a problem of each conflict that they leave
/// open.
void find_missing_edges(Graph& graph, const Conflicts& conflicts);

std::string to_dot(const Graph& graph);

}  // namespace weft::detail
