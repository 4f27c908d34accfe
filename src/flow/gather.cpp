// combine, when_all and when_any: completions that only wait for others.
#include <utility>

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
  PoolVector<Ref<Completion>> inputs;  // Guarded as `Completion::edges` is, once it has been closed.
  Atomic<bool> decided{false};
};

// So that a future which never finishes does not collect an edge from every race that it has lost.
Completion* leave_the_losers(Completion& completion, bool) noexcept {
  auto& first = static_cast<FirstOf&>(completion);
  for (std::size_t i = 0; i < first.inputs.size(); ++i) {
    if (!QueueLock(first.inputs[i]->state).remove(first.edges[i])) continue;
    detach_edge(first.edges[i], first);
    first.release();
  }
  // Its owner may yet be cancelled, and must then find its losers. None of them is a gather, so no chain
  // forms.
  PoolVector<Ref<Completion>> own_losers;
  for (const Ref<Completion>& input : first.inputs) {
    const bool is_own = first.owner != 0 && input->owner == first.owner;
    if (is_own && input->kind != Completion::Kind::gather && input->outcome() == Outcome::pending)
      own_losers.push_back(input);
  }
  const QueueLock lock(first.cancel_request);
  std::swap(first.inputs, own_losers);
  return nullptr;
}

}  // namespace

void begin_gather(Completion& gather) {
  checkpoint();
  gather.kind = Completion::Kind::gather;
  gather.group = &gather;
  gather.unmet = 1;
  note_owner(this_fiber(), gather);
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
  detach_edge(edge, first);
  const bool wins = !first.decided.exchange(true);
  if (wins) first.value = static_cast<std::size_t>(&edge - first.edges.data());
  if (wins && is_abandoned) first.cut_short = true;
  const bool is_ready = wins && --first.unmet == 0;
  first.release();
  return is_ready;
}

void for_each_own_rival(Completion& completion, FunctionRef<bool(Completion& input)> visit) {
  if (completion.kind != Completion::Kind::gather || completion.body != leave_the_losers) return;
  const QueueLock lock(completion.cancel_request);
  for (const Ref<Completion>& input : static_cast<FirstOf&>(completion).inputs) {
    if (input->owner == completion.owner && input->outcome() == Outcome::pending && !visit(*input)) return;
  }
}

FutureState<std::size_t>& gather_first(Completion* const* inputs, std::size_t count) {
  auto& first = make_pooled<FirstOf>(count);
  first.body = leave_the_losers;
  begin_gather(first);
  ++first.unmet;
  first.inputs.reserve(count);
  for (std::size_t i = 0; i < count; ++i) first.inputs.push_back(Ref<Completion>::share(inputs[i]));
  for (std::size_t i = 0; i < count && !first.decided; ++i) {
    attach_edge(first.edges[i], *inputs[i], first);
    first.retain();
    if (!enlist(*inputs[i], first.edges[i], Waiting::for_first)) offer_as_first(first.edges[i]);
  }
  close_gather(first);
  return first;
}

}  // namespace weft::detail
