// Failure and cancellation within one run of a graph. A run in which all goes well only ever reads one flag
// here.
#pragma once

#include "base/spin_lock.hpp"
#include "flow/data/pool_map.hpp"
#include "flow/data/spoiling.hpp"
#include "flow/graph/structure.hpp"
#include "flow/graph/subgraph_node.hpp"

namespace weft::detail {

class RunErrors {
 public:
  /// `original` is the graph itself, where a replica runs. `outer` is for a sub-graph's run.
  void begin_run(const AccessSet& run, const Structure& original, RunErrors* outer);

  /// Relaxed: a node that must see it has been released by the one that set it.
  bool has_begun() const { return has_begun_; }

  /// For a run nested in a node, which may have spoiled data without failing that node.
  void alert() { has_begun_ = true; }

  /// For a node that has not ended `done`, before its successors are released.
  void note(const Structure& graph, const NodeRecord& node, const JobResult& result);

  /// What a node that is about to start takes on from those before it.
  JobResult result_for(const Structure& graph, const NodeRecord& node);

  /// The run's own result. It is then ready for the next.
  JobResult take_result();

  /// For a run that has ended, after the one before: undoes what earlier runs did to the data that it wrote.
  void mend_what_was_written(const Structure& graph);

 private:
  DataUser as_user(const Structure& graph, const NodeRecord& node) const;
  SubgraphNode* subgraph_at(NodeIndex index) const;  // Null for other nodes.

  Relaxed<bool> has_begun_;
  const AccessSet* run_ = nullptr;
  const Structure* original_ = nullptr;
  RunErrors* outer_ = nullptr;
  Epoch began_at_ = 0;
  SpinLock lock_;
  JobResult worst_;
  PoolMap<const NodeRecord*, JobResult> inherited_;  // Along explicit edges.
  PoolVector<Use> written_by_subgraphs_;             // Noted only where data has marks.
};

}  // namespace weft::detail
