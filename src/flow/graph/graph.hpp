// The state behind a TaskGraph: its structure, and its runs.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "flow/completion/edges.hpp"
#include "flow/graph/critical_path_queue.hpp"
#include "flow/graph/run_errors.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "weft/graph.hpp"

namespace weft::detail {

struct GraphRun;
struct Replica;
struct SubgraphNode;

/// What the nodes of one run share. Runs that overlap each have a graph of their own: see overlap.hpp.
struct Execution {
  Priority priority = Priority::normal;
  Access access;                            // Of every node, but for its index.
  std::vector<std::string> reported_names;  // By node, while an observer watches a sub-graph's run.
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
    if (is_compiled) drop_plan();
  }

  /// Whether it has already been prepared to change, and the list need not grow.
  template <class T>
  bool can_add_to(const PoolVector<T>& list) const {
    return !is_compiled && list.size() != list.capacity();
  }

  const Edges mode;
  const std::uint64_t id;
  Name name = nullptr;
  std::uint32_t generation;  // Tells its Nodes from those of its past, and of a past graph at its address.
  Arena arena;
  PoolVector<NodeIndex> with_unknown_edges;
  PoolVector<Ref<ResourceState>> resources;  // Those declared, which a graph may outlive.
  bool needs_destructors = false;            // Most graphs can forget their nodes without visiting them.

  PoolVector<SubgraphNode*> subgraphs;
  PoolVector<Graph*> parents;  // Once for each node that runs it. Changed under `runs_mutex`.

  unsigned overlap = 1;
  PoolVector<Replica*> replicas;  // Part of the plan. None unless its runs overlap.

  bool is_compiled = false;
  CriticalPathQueue ready;
  RunErrors errors;
  Execution execution;

  std::mutex runs_mutex;           // Guards the rest, and compiling.
  GraphRun* last_run = nullptr;    // Of those that have not concluded.
  Ref<AccessSet> last_access_set;  // Unlike a run, it keeps no exception or name alive.
  bool last_access_set_is_footprint = false;
  std::uint64_t runs_launched = 0;
  std::uint64_t turns_taken = 0;  // The same, with its runs as a sub-graph.
  std::size_t next_replica = 0;
  Atomic<unsigned> unfinished_runs{0};
  KeptFault last_fault;

 private:
  [[noreturn]] void abort_in_use() const;
  void drop_plan();
};

/// The queue whose thread the node runs on, or null.
inline OwnQueue* thread_of(const NodeRecord& node) {
  return node.options ? node.options->thread.get() : nullptr;
}

/// Takes `runs_mutex`, and brings the plan up to date.
std::unique_lock<std::mutex> lock_compiled(Graph& graph);

/// Steps of compiling, which a replica takes too. See compile.cpp.
NodeRecord& add_join_node(Graph& graph, bool is_urgent);
void list_successors(Graph& graph);
void prepare_nodes_to_run(Graph& graph);

/// For Edges::manual, once the plan has the explicit edges: makes a problem of each conflict that they leave
/// open.
void find_missing_edges(Graph& graph, const Conflicts& conflicts);

std::string to_dot(const Graph& graph);

}  // namespace weft::detail
