// Failure and cancellation within one run of a graph. A run in which all goes well only ever reads one flag
// here.
#pragma once

#include "base/spin_lock.hpp"
#include "flow/pool_map.hpp"
#include "flow/spoilage.hpp"
#include "weft/detail/node_record.hpp"

namespace weft::detail {

struct Graph;

class RunErrors {
 public:
  void begin_run(const Claim& run);

  /// Relaxed: a node that must see it has been released by the one that set it.
  bool has_begun() const { return has_begun_; }

  /// For a run nested in a node, which may have spoiled data without failing that node.
  void alert() { has_begun_ = true; }

  /// For a node that has not ended `done`, before its successors are released.
  void note(const Graph& graph, const NodeRecord& node, const Verdict& verdict);

  /// What a node that is about to start takes on from those before it.
  Verdict verdict_for(const Graph& graph, const NodeRecord& node);

  /// The run's own verdict. It is then ready for the next.
  Verdict conclude(const Graph& graph);

 private:
  DataUser as_user(const Graph& graph, const NodeRecord& node) const;

  Relaxed<bool> has_begun_;
  const Claim* run_ = nullptr;
  Epoch began_at_ = 0;
  SpinLock lock_;
  Verdict worst_;
  PoolMap<const NodeRecord*, Verdict> inherited_;  // Along explicit edges.
};

}  // namespace weft::detail
