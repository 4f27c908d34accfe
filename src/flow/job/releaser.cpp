#include "flow/job/releaser.hpp"

#include <utility>

#include "flow/data/ordering.hpp"
#include "flow/job/first_of.hpp"
#include "flow/job/membership.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

// Says whether that was the dependent's last unmet dependency.
WEFT_ALWAYS_INLINE bool meet(Edge& edge, Outcome outcome, const Fault* fault) {
  const bool is_abandoned = outcome == Outcome::pending;
  if (role_of(edge) == Waiting::for_first) return offer_as_first(edge, is_abandoned);
  Completion& dependent = *edge.dependent;
  if (role_of(edge) == Waiting::for_outcome) inherit(dependent, outcome, fault);
  detach_edge(edge, dependent);
  free_edge(edge, dependent);
  return --dependent.unmet == 0;
}

// Gives the waiters, for the caller to wake.
WEFT_ALWAYS_INLINE Chain<Waiter> set_outcome(Completion& completion, Outcome outcome, bool ran) {
  QueueLock lock(completion.state);
  lock.value = static_cast<std::int64_t>(outcome) | (ran ? Completion::ran_bit : 0);
  lock.release_all();
  return lock.take_released();
}

}  // namespace

Work* Releaser::finish(Completion& completion, const JobResult& result, bool ran) {
  publish(completion, result, ran);
  return gathers_.first == nullptr ? kept_ : finish_gathers();
}

Work* Releaser::release(Completion& ready) {
  dispatch(ready);
  return finish_gathers();
}

void Releaser::release_on_start(Completion& begun) {
  const Chain<Waiter> waiters = [&] {
    QueueLock lock(begun.state);
    lock.release_if([](const Waiter& waiter) { return role_of(waiter) == Waiting::for_start; });
    return lock.take_released();
  }();
  notify(waiters, Outcome::done, nullptr);
}

void Releaser::abandon(Chain<Waiter> waiters) {
  notify(waiters, Outcome::pending, nullptr);
  finish_gathers();
}

void Releaser::publish(Completion& completion, const JobResult& result, bool ran) {
  const Fault* const fault = result.fault.get();
  if (fault != nullptr) completion.fault = FaultRef(result.fault).disown();
  Chain<Waiter> waiters;
  if (completion.access_set) {
    retire_access_set(completion, result, ran,
                      [&] { waiters = set_outcome(completion, result.outcome, ran); });
  } else {
    waiters = set_outcome(completion, result.outcome, ran);
  }
  notify(waiters, result.outcome, fault);
  if (completion.origin.group != nullptr) [[unlikely]] {
    leave_group(completion, result.fault);
  }
  completion.release();
}

WEFT_ALWAYS_INLINE void Releaser::notify(Chain<Waiter> waiters, Outcome outcome, const Fault* fault) {
  while (Waiter* const waiter = waiters.pop_front()) {
    if (!is_edge(*waiter)) {
      waiter->wake(*waiter);
      continue;
    }
    auto& edge = static_cast<Edge&>(*waiter);
    Completion& dependent = *edge.dependent;
    if (meet(edge, outcome, fault)) dispatch(dependent);
  }
}

void Releaser::dispatch(Completion& ready) {
  tell_observer([&](Observer& observer) { observer.released(&ready); });
  if (ready.kind == Completion::Kind::gather) {
    gathers_.push_back(ready);
    return;
  }
  if (ready.thread && !ready.started && !(ready.thread->is_pool() && ready.cancel_request.value() != 0)) {
    const auto held = Unfinished<Stage::held>::adopt(self_);
    return ready.thread->push(self_, ready, ready.priority);
  }
  // The job is still under way when it leaves the held, so this cannot be the end that someone waits for.
  const EnterGuard guard(self_);
  Slot& own = guard.slot();
  const bool is_kept = kept_ == nullptr && Priority(ready.priority) == priority_;
  if (!is_kept) own.counters.enter(Stage::under_way);
  own.counters.leave(Stage::held);
  if (is_kept) {
    kept_ = &ready;
  } else {
    requeue(own, ready, ready.priority);
  }
}

Work* Releaser::finish_gathers() {
  while (Work* const work = gathers_.pop_front()) {
    auto& gather = static_cast<Completion&>(*work);
    JobResult result = result_before_start(gather);
    const bool ran = result.outcome == Outcome::done;
    call_body(self_, gather, result);
    publish(gather, result, ran);
  }
  return kept_;
}

JobResult result_before_start(Completion& completion) {
  JobResult result = result_kept_in(completion);
  if (completion.started) return result;

  if (completion.access_set && !completion.always) take_on(result, consult_marks(completion));
  const bool is_called_off = completion.kind == Completion::Kind::gather
                                 ? completion.cancel_request.value() != 0
                                 : is_cancel_requested(completion.cancel_request);
  if (is_called_off || (completion.thread && completion.thread->is_closed()))
    take_on(result, {Outcome::cancelled});
  return result;
}

Completion* call_body(Fiber& self, Completion& completion, JobResult& result) {
  Job job = job_for(completion, {completion.access_set.get()});
  completion.note_runner(self);
  const EnteredJob entered(self, &job, completion.priority);
  const ReportedUnit reported(
      self, [&] { return Unit{Unit::Kind::job, &completion, completion.name, completion.priority}; });
  if (completion.body == nullptr) return nullptr;
  const bool call = result.outcome == Outcome::done;
  Completion* const awaited = completion.body(completion, call);
  if (!call || job.went_well()) return awaited;
  result = job.take_result();
  if (awaited != nullptr) completion.body(completion, false);
  return nullptr;
}

}  // namespace weft::detail
