#include "flow/graph_trouble.hpp"

#include <mutex>
#include <utility>

#include "flow/graph.hpp"
#include "flow/resource_state.hpp"

namespace weft::detail {
namespace {

std::span<const Use> uses_of(const Graph& graph, const NodeRecord& node) {
  return graph.declarations ? graph.declarations->uses_of(node.index) : std::span<const Use>();
}

}  // namespace

void Trouble::note(const Graph& graph, const NodeRecord& node, const Verdict& verdict) {
  PoolVector<FaultRef> displaced;
  const std::lock_guard lock(lock_);
  has_begun_ = true;
  take_on(worst_, verdict);
  for (const NodeRecord* const successor : graph.explicit_successors_of(node)) {
    if (!successor->always) take_on(inherited_[successor], verdict);
  }
  for (const Use& use : uses_of(graph, node)) {
    if (use.writes != 0) marks_[use.resource.get()].mark(use.interval, {verdict}, displaced);
  }
}

Verdict Trouble::verdict_for(const Graph& graph, const NodeRecord& node) {
  Verdict verdict;
  const std::lock_guard lock(lock_);
  if (auto inherited = inherited_.extract(&node)) verdict = std::move(inherited.mapped());
  for (const Use& use : uses_of(graph, node)) {
    const auto marks = marks_.find(use.resource.get());
    if (marks == marks_.end()) continue;
    marks->second.for_each(use.interval, [&](const Spoil& spoil) { take_on(verdict, spoil.verdict); });
  }
  return verdict;
}

Verdict Trouble::conclude() {
  if (!has_begun_) return {};
  has_begun_ = false;
  marks_.clear();
  return std::exchange(worst_, {});
}

}  // namespace weft::detail
