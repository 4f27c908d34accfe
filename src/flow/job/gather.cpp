#include "flow/job/gather.hpp"

#include <utility>

#include "flow/job/first_of.hpp"
#include "flow/job/membership.hpp"
#include "flow/job/releaser.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "weft/detail/future_state.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {
namespace {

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
  gather.unmet = 1;
  note_owner(this_fiber(), gather);
  tell_observer([&](Observer& observer) { observer.submitted(this_fiber(), &gather); });
}

Completion& begin_gather() {
  auto& gather = make_pooled<Completion>(destroy_pooled_as<Completion, Counted>);
  begin_gather(gather);
  return gather;
}

void begin_typed_gather(Completion& gather) {
  begin_gather(gather);
  inherit_origin(gather.origin, gather.name, this_fiber().current->job);
  join_its_group(gather);
}

void gather_from(Completion& gather, Completion* input) {
  if (input == nullptr) return;
  ++gather.unmet;
  if (link(*input, gather, Waiting::for_outcome, nullptr)) {
    inherit_needs(gather, *input);
  } else {
    --gather.unmet;
  }
}

void close_gather(Completion& gather) {
  if (--gather.unmet == 0) Releaser(this_fiber()).release(gather);
}

bool is_race(const Completion& completion) {
  return completion.kind == Completion::Kind::gather && completion.body == leave_the_losers;
}

void for_each_own_rival(Completion& completion, FunctionRef<bool(Completion& input)> visit) {
  if (!is_race(completion)) return;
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
    inherit_needs(first, *inputs[i]);
    first.retain();
    if (!enlist(*inputs[i], first.edges[i], Waiting::for_first)) offer_as_first(first.edges[i]);
  }
  close_gather(first);
  return first;
}

}  // namespace weft::detail
