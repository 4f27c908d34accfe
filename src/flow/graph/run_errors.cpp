#include "flow/graph/run_errors.hpp"

#include <mutex>
#include <utility>

namespace weft::detail {

void RunErrors::begin_run(const AccessSet& run) {
  run_ = &run;
  began_at_ = current_epoch;
}

DataUser RunErrors::as_user(const Structure& graph, const NodeRecord& node) const {
  return {*run_, graph.declarations ? graph.declarations->uses_of(node.index) : std::span<const Use>(),
          node.name, began_at_};
}

void RunErrors::note(const Structure& graph, const NodeRecord& node, const JobResult& result) {
  spoil(as_user(graph, node), result, (node.result & NodeRecord::ran_bit) != 0);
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

JobResult RunErrors::conclude(const Structure& graph) {
  if (graph.declarations && has_marks(graph.plan.footprint.uses)) {
    Declarations written;
    for (Use use : graph.declarations->uses) {
      if (use.writes == 0 || (graph.nodes[use.node]->result & NodeRecord::ran_bit) == 0) continue;
      use.node = 0;
      written.uses.push_back(use);
    }
    written.normalize();
    mend(*run_, written);
  }
  if (!has_begun_) return {};
  has_begun_ = false;
  return std::exchange(worst_, {});
}

}  // namespace weft::detail
