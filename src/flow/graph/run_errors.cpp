#include "flow/graph/run_errors.hpp"

#include <mutex>
#include <utility>

#include "flow/graph/run.hpp"
#include "flow/graph/subgraph.hpp"

namespace weft::detail {
namespace {

// Null for other nodes. A replica has only a proxy for it.
SubgraphNode* subgraph_at(const AccessSet& run, NodeIndex index) {
  const PoolVector<NodeRecord*>& nodes = static_cast<GraphRun*>(run.job)->graph.nodes;
  return index < nodes.size() && nodes[index]->type->is_subgraph ? static_cast<SubgraphNode*>(nodes[index])
                                                                 : nullptr;
}

bool has_run(const NodeRecord& node) { return (node.result & NodeRecord::ran_bit) != 0; }

}  // namespace

void RunErrors::begin_run(const AccessSet& run) {
  run_ = &run;
  began_at_ = current_epoch;
}

DataUser RunErrors::as_user(const Structure& graph, const NodeRecord& node) const {
  return {*run_, graph.declarations ? graph.declarations->uses_of(node.index) : std::span<const Use>(),
          node.name, began_at_};
}

void RunErrors::note(const Structure& graph, const NodeRecord& node, const JobResult& result) {
  DataUser user = as_user(graph, node);
  SubgraphNode* const subgraph = subgraph_at(*run_, node.index);
  if (subgraph != nullptr && std::exchange(subgraph->has_left_marks, false))
    user.uses = subgraph->own_uses.uses;
  spoil(user, result, has_run(node));
  const std::lock_guard lock(lock_);
  has_begun_ = true;
  take_on(worst_, result);
  for (const NodeRecord* const successor : graph.explicit_successors_of(node)) {
    if (!successor->always) take_on(inherited_[successor], result);
  }
}

JobResult RunErrors::result_for(const Structure& graph, const NodeRecord& node) {
  JobResult result;
  std::unique_lock lock(lock_);
  if (auto inherited = inherited_.extract(&node)) result = std::move(inherited.mapped());
  lock.unlock();
  take_on(result, result_from_data(as_user(graph, node)));
  return result;
}

// A sub-graph's node may have run without all of the inner ones, so it goes by what they have written.
void RunErrors::mend_what_was_written(const Structure& graph) {
  if (!has_marks(graph.plan.footprint.uses) && written_by_subgraphs_.empty()) return;
  Declarations written;
  written.uses.swap(written_by_subgraphs_);
  for (const NodeRecord* const node : graph.nodes) {
    if (!has_run(*node)) continue;
    const SubgraphNode* const subgraph = subgraph_at(*run_, node->index);
    for (const Use& use : subgraph != nullptr ? subgraph->own_uses.uses : as_user(graph, *node).uses) {
      if (use.writes != 0) written.uses.emplace_back(use).node = 0;
    }
  }
  written.normalize();
  mend(*run_, written);
  if (Graph* const outer = static_cast<GraphRun*>(run_->job)->outer) {
    const std::lock_guard lock(outer->errors.lock_);
    PoolVector<Use>& noted = outer->errors.written_by_subgraphs_;
    noted.insert(noted.end(), written.uses.begin(), written.uses.end());
  }
}

JobResult RunErrors::take_result() {
  if (!has_begun_) return {};
  has_begun_ = false;
  return std::exchange(worst_, {});
}

}  // namespace weft::detail
