// Failure and cancellation within one run of a graph. A run in which all goes well only ever reads one flag
// here.
#pragma once

#include "base/spin_lock.hpp"
#include "flow/spoilage.hpp"
#include "weft/detail/node_record.hpp"

namespace weft::detail {

struct Graph;

class Trouble {
 public:
  /// Relaxed: a node that must see it has been released by the one that set it.
  bool has_begun() const { return has_begun_; }

  /// For a node that has not ended `done`, before its successors are released.
  void note(const Graph& graph, const NodeRecord& node, const Verdict& verdict);

  /// What a node that is about to start takes on from those before it.
  Verdict verdict_for(const Graph& graph, const NodeRecord& node);

  /// The run's own verdict. It is then ready for the next.
  Verdict conclude();

 private:
  Relaxed<bool> has_begun_;
  SpinLock lock_;
  Verdict worst_;
  PoolMap<const NodeRecord*, Verdict> inherited_;  // Along explicit edges.
  PoolMap<const ResourceState*, Spoilage> marks_;
};

}  // namespace weft::detail
