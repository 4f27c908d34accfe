// The state of a when_any.
#pragma once

#include <cstddef>

#include "flow/completion/edges.hpp"
#include "scheduler/hooks/observer.hpp"
#include "weft/detail/future_state.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {

/// Each edge that is queued or being met holds a reference, since the losers may outlast the wait.
struct FirstOf : FutureState<std::size_t> {
  explicit FirstOf(std::size_t count) : FutureState(destroy_pooled_as<FirstOf, Counted>), edges(count) {}

  PoolVector<Edge> edges;
  PoolVector<Ref<Completion>> inputs;  // Guarded as `Completion::edges` is, once it has been closed.
  Atomic<bool> decided{false};
};

/// For an input of when_any that has finished, or that shutdown has given up on. Says whether that made it
/// ready.
inline bool offer_as_first(Edge& edge, bool is_abandoned = false) {
  auto& first = static_cast<FirstOf&>(*edge.dependent);
  detach_edge(edge, first);
  const bool wins = !first.decided.exchange(true);
  if (wins) first.value = static_cast<std::size_t>(&edge - first.edges.data());
  if (wins) tell_observer([&](Observer& observer) { observer.depends(edge.earlier, edge.dependent); });
  if (wins && is_abandoned) first.cut_short = true;
  const bool is_ready = wins && --first.unmet == 0;
  first.release();
  return is_ready;
}

}  // namespace weft::detail
