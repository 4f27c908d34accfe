// A suspended stack's wait is an Edge among its job's `edges`, where cancelling finds it. It counts as held
// if it awaits a completion, as a job behind a dependency does; and otherwise as under way, as a parked job
// does.
#include "flow/coroutine/suspension.hpp"

#include "flow/completion/lending.hpp"
#include "flow/completion/linked_list.hpp"
#include "flow/coroutine/object_waits.hpp"
#include "scheduler/api/raw_access.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "weft/detail/coroutine_frame.hpp"

namespace weft::detail {
namespace {

struct Delayed : Edge {
  Timer timer;
};

CounterState& awaited_counter(const CoroutineStack& stack) {
  return RawAccess::state_of(*static_cast<jobs::Counter*>(stack.subject));
}

// Whoever is to bring such a counter to zero may be using the coroutine's locals.
bool is_at_own_counter(const CoroutineStack& awaiting) {
  if (awaiting.step != CoroutineStack::Step::await_counter) return false;
  if (awaited_counter(awaiting).coroutine == job_of(awaiting).id) return true;
  for (const CoroutineStack* stack = &awaiting;; stack = stack->fork->parent) {
    for (const Call* call = stack->innermost; call != nullptr; call = call->caller) {
      if (is_in_frame(awaiting.subject, call->frame.address())) return true;
    }
    if (stack->fork == nullptr) return false;
  }
}

bool yields_to_cancel(const Edge& edge) {
  return edge.interrupt != nullptr && !is_at_own_counter(*edge.stack);
}

bool is_delay(const Edge& edge) { return edge.stack->step == CoroutineStack::Step::delay; }

void free_wait(Edge& edge) {
  is_delay(edge) ? destroy_pooled(static_cast<Delayed&>(edge)) : free_edge(edge, job_of(*edge.stack));
}

template <Stage Which>
void wake_stack(Waiter& waiter) {
  auto& edge = static_cast<Edge&>(waiter);
  CoroutineStack& stack = *edge.stack;
  Fiber& self = this_fiber();
  const auto suspended = Unfinished<Which>::adopt(self);
  if (is_delay(edge)) timers::stop(static_cast<Delayed&>(edge).timer, nullptr);
  detach_edge(edge, job_of(stack));
  free_wait(edge);
  queue_stack(self, stack);
}

void withdraw(Edge& edge, Chain<Waiter>& woken) {
  if (!yields_to_cancel(edge)) return;
  if (awaits_object(*edge.stack)) return withdraw_from_object(edge, woken);
  const bool is_withdrawn =
      is_delay(edge)
          ? edge.claim(Waiter::Ending::signalled)
          : QueueLock(edge.earlier != nullptr ? edge.earlier->state : awaited_counter(*edge.stack).queue)
                .remove(edge);
  if (is_withdrawn) woken.push_back(edge);
}

// `earlier` is what the stack waits for, or else null, and its step says.
Edge& make_wait(CoroutineStack& stack, Completion* earlier, bool is_interruptible) {
  Edge& edge = stack.step == CoroutineStack::Step::delay ? make_pooled<Delayed>()
               : stack.fork == nullptr                   ? job_of(stack).make_first_edge()
                                                         : make_pooled<Edge>();
  edge.stack = &stack;
  edge.earlier = earlier;
  edge.interrupt = is_interruptible ? withdraw : nullptr;
  return edge;
}

// Under the job's lock, so that a cancellation either comes first or finds the wait. Nothing ends the wait
// without that lock either.
bool publish_wait(Edge& edge) {
  Completion& job = job_of(*edge.stack);
  QueueLock lock(job.cancel_request);
  const bool is_at_object = awaits_object(*edge.stack);
  if ((lock.value != 0 || is_cancelling_everything()) && yields_to_cancel(edge)) {
    if (is_at_object) object_wait_of(*edge.stack).is_granted = false;
    return false;
  }
  Chain<Waiter> woken;
  const bool waits = edge.earlier != nullptr ? enlist(*edge.earlier, edge, Waiting::coroutine)
                     : is_at_object
                         ? enlist_at_object(edge, woken)
                         : is_delay(edge) || countdown::enlist(awaited_counter(*edge.stack).queue, edge);
  if (waits) linked_list::push_front(job.edges, edge);
  lock.also_wake(woken);
  return waits;
}

bool start_delay(Delayed& delayed) {
  delayed.timer = {&delayed, *static_cast<Deadline*>(delayed.stack->subject)};
  return timers::start(delayed.timer, [&] { return publish_wait(delayed); });
}

WaitReason reason_for(const CoroutineStack& stack, Completion* earlier) {
  if (earlier != nullptr) return {WaitReason::Kind::job, earlier, earlier->name};
  if (awaits_object(stack)) return reason_for(object_wait_of(stack));
  return {stack.step == CoroutineStack::Step::delay ? WaitReason::Kind::sleep : WaitReason::Kind::counter};
}

template <Stage Which>
bool suspend(Fiber& self, CoroutineStack& stack, Completion* earlier, bool is_interruptible) {
  tell_observer([&](Observer& observer) { observer.suspends(reason_for(stack, earlier)); });
  Edge& edge = make_wait(stack, earlier, is_interruptible);
  edge.wake = wake_stack<Which>;
  Unfinished<Which> suspended(self);
  const bool waits = is_delay(edge) ? start_delay(static_cast<Delayed&>(edge)) : publish_wait(edge);
  waits ? suspended.disown() : free_wait(edge);
  return waits;
}

bool await_completion(Fiber& self, CoroutineStack& stack, Completion* awaited, bool is_interruptible) {
  if (awaited == nullptr || awaited->outcome() != Outcome::pending) return false;
  require_not_own_group(self, parts_of(*awaited));
  // Once the wait is out, the coroutine may go on and end.
  const auto job = Ref<Completion>::share(&job_of(stack)), earlier = Ref<Completion>::share(awaited);
  const bool waits = suspend<Stage::held>(self, stack, awaited, is_interruptible);
  if (waits) lend_across(self, *job, *earlier);
  return waits;
}

}  // namespace

void queue_stack(Fiber& self, CoroutineStack& stack) {
  const Place& place = stack.innermost->place;
  note_part(self, job_of(stack), place.priority);
  if (place.queue) return place.queue->push(self, stack, place.priority);
  spawn(EnterGuard(self).slot(), stack, place.priority);
}

bool suspend_stack(Fiber& self, CoroutineStack& stack) {
  const bool is_interruptible = is_cancellable(*stack.innermost);
  switch (stack.step) {
    case CoroutineStack::Step::delay:
      return suspend<Stage::under_way>(self, stack, nullptr, is_interruptible);
    case CoroutineStack::Step::await_counter:
      return static_cast<jobs::Counter*>(stack.subject)->value() != 0 &&
             suspend<Stage::under_way>(self, stack, nullptr, is_interruptible);
    case CoroutineStack::Step::await_object:
      checkpoint({"awaits", object_wait_of(stack).name});
      require_not_held(self, stack);
      return suspend<Stage::under_way>(self, stack, nullptr, is_interruptible);
    default: return await_completion(self, stack, static_cast<Completion*>(stack.subject), is_interruptible);
  }
}

void report_resumption(Observer& observer, const CoroutineStack& stack) {
  switch (stack.step) {
    case CoroutineStack::Step::delay: return observer.slept_until(*static_cast<Deadline*>(stack.subject));
    case CoroutineStack::Step::await_counter:
      return observer.awaited(WaitReason::Kind::counter, &awaited_counter(stack));
    case CoroutineStack::Step::await_object: return report_grant(observer, object_wait_of(stack));
    case CoroutineStack::Step::await_outcome:
    case CoroutineStack::Step::await_value: return observer.awaited(WaitReason::Kind::job, stack.subject);
    case CoroutineStack::Step::fork: return observer.awaited(WaitReason::Kind::scope, &stack);
    default: return;
  }
}

bool suspend_until_finished(Fiber& self, CoroutineStack& stack, Completion& work) {
  return await_completion(self, stack, &work, false);
}

}  // namespace weft::detail
