#include "flow/graph/run_errors.hpp"

#include <mutex>
#include <utility>

namespace weft::detail {
namespace {

bool has_run(const NodeRecord& node) { return (node.result & NodeRecord::ran_bit) != 0; }

}  // namespace

void RunErrors::begin_run(const AccessSet& run, const Structure& original, RunErrors* outer) {
  run_ = &run;
  original_ = &original;
  outer_ = outer;
  began_at_ = current_epoch;
}

SubgraphNode* RunErrors::subgraph_at(NodeIndex index) const {
  const PoolVector<NodeRecord*>& nodes = original_->nodes;
  return index < nodes.size() && nodes[index]->type->is_subgraph ? static_cast<SubgraphNode*>(nodes[index])
                                                                 : nullptr;
}

DataUser RunErrors::as_user(const Structure& graph, const NodeRecord& node) const {
  return {*run_, graph.declarations ? graph.declarations->uses_of(node.index) : std::span<const Use>(),
          node.name, began_at_};
}

void RunErrors::note(const Structure& graph, const NodeRecord& node, const JobResult& result) {
  DataUser user = as_user(graph, node);
  SubgraphNode* const subgraph = subgraph_at(node.index);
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
    const SubgraphNode* const subgraph = subgraph_at(node->index);
    for (const Use& use : subgraph != nullptr ? subgraph->own_uses.uses : as_user(graph, *node).uses) {
      if (use.writes != 0) written.uses.emplace_back(use).node = 0;
    }
  }
  written.normalize();
  mend(*run_, written);
  if (outer_ == nullptr) return;
  const std::lock_guard lock(outer_->lock_);
  PoolVector<Use>& noted = outer_->written_by_subgraphs_;
  noted.insert(noted.end(), written.uses.begin(), written.uses.end());
}

JobResult RunErrors::take_result() {
  if (!has_begun_) return {};
  has_begun_ = false;
  return std::exchange(worst_, {});
}

}  // namespace weft::detail
