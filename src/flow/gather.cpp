// combine, when_all and when_any: completions that only wait for others.
#include "flow/completion.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/queue_lock.hpp"
#include "scheduler/thread.hpp"
#include "weft/detail/future_state.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {
namespace {

/// Each edge that is queued or being met holds a reference, since the losers may outlast the wait.
struct FirstOf : FutureState<std::size_t> {
  explicit FirstOf(std::size_t count) : FutureState(destroy_pooled_as<FirstOf, Counted>), edges(count) {}

  PoolVector<Edge> edges;
  PoolVector<Ref<Completion>> inputs;
  Atomic<bool> decided{false};
};

// So that a future which never finishes does not collect an edge from every race that it has lost.
Completion* leave_the_losers(Completion& completion, bool) noexcept {
  auto& first = static_cast<FirstOf&>(completion);
  for (std::size_t i = 0; i < first.inputs.size(); ++i) {
    if (QueueLock(first.inputs[i]->state).remove(first.edges[i])) first.release();
  }
  first.inputs = {};
  return nullptr;
}

}  // namespace

void begin_gather(Completion& gather) {
  checkpoint();
  gather.kind = Completion::Kind::gather;
  gather.group = &gather;
  gather.unmet = 1;
  tell_listener([&](Listener& listener) { listener.submitted(this_fiber(), &gather); });
}

void gather_from(Completion& gather, Completion* input) {
  if (input == nullptr) return;
  ++gather.unmet;
  if (!link(*input, gather, Waiting::for_outcome, nullptr)) --gather.unmet;
}

void close_gather(Completion& gather) {
  if (--gather.unmet == 0) Releaser(this_fiber()).release(gather);
}

bool offer_as_first(Edge& edge, bool is_abandoned) {
  auto& first = static_cast<FirstOf&>(*edge.dependent);
  const bool wins = !first.decided.exchange(true);
  if (wins) first.value = static_cast<std::size_t>(&edge - first.edges.data());
  if (wins && is_abandoned) first.cut_short = true;
  const bool is_ready = wins && --first.unmet == 0;
  first.release();
  return is_ready;
}

FutureState<std::size_t>& gather_first(Completion* const* inputs, std::size_t count) {
  auto& first = make_pooled<FirstOf>(count);
  first.body = leave_the_losers;
  begin_gather(first);
  ++first.unmet;
  first.inputs.reserve(count);
  for (std::size_t i = 0; i < count && !first.decided; ++i) {
    first.inputs.push_back(Ref<Completion>::share(inputs[i]));
    first.edges[i].dependent = &first;
    first.retain();
    if (!enlist(*inputs[i], first.edges[i], Waiting::for_first)) offer_as_first(first.edges[i]);
  }
  close_gather(first);
  return first;
}

}  // namespace weft::detail
