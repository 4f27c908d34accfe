#include "flow/completion.hpp"

#include <atomic>
#include <utility>

#include "flow/claims.hpp"
#include "flow/linked_list.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/queue_lock.hpp"
#include "scheduler/submit.hpp"

namespace weft::detail {
namespace {

void inherit(Completion& dependent, Outcome outcome, const Fault* fault) {
  if (outcome == Outcome::done || dependent.always) return;
  if (outcome != Outcome::failed) {
    dependent.cut_short = true;
  } else {
    keep_first_fault(dependent.fault, FaultRef::share(const_cast<Fault*>(fault)));
  }
}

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

const Fault* fault_of(const Completion& completion) {
  return completion.outcome() == Outcome::failed ? static_cast<const Fault*>(completion.fault.load())
                                                 : nullptr;
}

bool enlist(Completion& completion, Waiter& waiter, Waiting role) {
  if (completion.outcome() != Outcome::pending) return false;
  QueueLock lock(completion.state);
  if (lock.value != 0) return false;
  waiter.tag = static_cast<std::int64_t>(role);
  lock.push_back(waiter);
  return true;
}

void attach_edge(Edge& edge, Completion& earlier, Completion& dependent) {
  edge.dependent = &dependent;
  edge.earlier = &earlier;
  const QueueLock lock(dependent.cancel_request);
  linked_list::push_front(dependent.edges, edge);
}

void detach_edge(Edge& edge, Completion& job) {
  const QueueLock lock(job.cancel_request);
  linked_list::remove(edge);
}

void free_edge(Edge& edge, const Completion& job) {
  if (&edge != &job.first_edge) destroy_pooled(edge);
}

// An edge needs no reference: it is detached before its `earlier` drops the one that it has to itself.
void for_each_predecessor(Completion& completion, FunctionRef<bool(Completion& earlier)> visit) {
  const QueueLock lock(completion.cancel_request);
  for (const Edge* edge = completion.edges; edge != nullptr; edge = edge->links.next) {
    Completion* const earlier = edge->earlier;
    if (earlier != nullptr && earlier->outcome() == Outcome::pending && !visit(*earlier)) return;
  }
}

bool link(Completion& earlier, Completion& dependent, Waiting role, Edge* edge, const char* resource) {
  tell_listener([&](Listener& listener) {
    if (earlier.kind != Completion::Kind::promise) listener.depends(&earlier, &dependent, resource);
  });
  if (earlier.outcome() == Outcome::pending) {
    if (edge == nullptr) edge = &make_pooled<Edge>();
    attach_edge(*edge, earlier, dependent);
    if (enlist(earlier, *edge, role)) return true;
    detach_edge(*edge, dependent);
    free_edge(*edge, dependent);
  }
  if (role == Waiting::for_outcome) inherit(dependent, earlier.outcome(), fault_of(earlier));
  return false;
}

// Relaxed, here and in close(): no other thread sees the count before an edge's queue has published it.
Linker::Linker(Completion& dependent) : dependent_(dependent) {
  dependent.unmet.store(guard, std::memory_order_relaxed);
}

void Linker::add(Completion* earlier, Waiting role, const char* resource) {
  if (earlier != nullptr &&
      link(*earlier, dependent_, role, edges_ == 0 ? &dependent_.make_first_edge() : nullptr, resource)) {
    ++edges_;
  }
}

bool Linker::close() {
  if (edges_ != 0) return dependent_.unmet.fetch_sub(guard - edges_) == guard - edges_;
  dependent_.unmet.store(0, std::memory_order_relaxed);
  return true;
}

Work* Releaser::finish(Completion& completion, const Verdict& verdict, bool ran) {
  publish(completion, verdict, ran);
  return gathers_.first == nullptr ? kept_ : finish_gathers();
}

Work* Releaser::release(Completion& ready) {
  dispatch(ready);
  return finish_gathers();
}

void Releaser::abandon(Chain<Waiter> waiters) {
  notify(waiters, Outcome::pending, nullptr);
  finish_gathers();
}

void Releaser::publish(Completion& completion, const Verdict& verdict, bool ran) {
  const Fault* const fault = verdict.fault.get();
  if (fault != nullptr) completion.fault = FaultRef(verdict.fault).disown();
  Chain<Waiter> waiters;
  if (completion.claim) {
    retire_claim(completion, verdict, ran, [&] { waiters = set_outcome(completion, verdict.outcome, ran); });
  } else {
    waiters = set_outcome(completion, verdict.outcome, ran);
  }
  notify(waiters, verdict.outcome, fault);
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
  tell_listener([&](Listener& listener) { listener.released(&ready); });
  if (ready.kind == Completion::Kind::gather) {
    gathers_.push_back(ready);
    return;
  }
  // The ledger shows the job as held, so the scheduler is alive.
  Lease(self_).slot().ledger.release_held();
  if (ready.thread && !ready.started) {
    ready.thread->push(self_, ready);
  } else if (kept_ == nullptr && ready.priority == band_) {
    kept_ = &ready;
  } else {
    push_job(Lease(self_).slot(), ready, ready.priority);
  }
}

Work* Releaser::finish_gathers() {
  while (Work* const work = gathers_.pop_front()) {
    auto& gather = static_cast<Completion&>(*work);
    Verdict verdict = verdict_before_start(gather);
    const bool ran = verdict.outcome == Outcome::done;
    call_body(self_, gather, verdict);
    publish(gather, verdict, ran);
  }
  return kept_;
}

Verdict verdict_before_start(Completion& completion) {
  Verdict verdict;
  if (FaultRef fault = take_fault(completion.fault)) {
    verdict = {Outcome::failed, std::move(fault)};
  } else if (completion.cut_short) {
    verdict.outcome = Outcome::cancelled;
  }
  if (completion.started) return verdict;

  if (completion.claim && !completion.always) take_on(verdict, consult_marks(completion));
  const bool is_called_off = completion.kind == Completion::Kind::gather
                                 ? completion.cancel_request.value() != 0
                                 : is_cancel_requested(completion.cancel_request);
  if (is_called_off || (completion.thread && completion.thread->is_closed()))
    take_on(verdict, {Outcome::cancelled});
  return verdict;
}

Completion* call_body(Fiber& self, Completion& completion, Verdict& verdict) {
  Job job = job_for(completion, {completion.claim.get()});
  const EnteredFrame frame(self, &job, completion.priority);
  const ReportedUnit reported(self, [&] {
    return Unit{Unit::Kind::job, &completion, completion.name, completion.priority, &completion};
  });
  if (completion.body == nullptr) return nullptr;
  const bool call = verdict.outcome == Outcome::done;
  Completion* const awaited = completion.body(completion, call);
  if (!call || job.went_well()) return awaited;
  verdict = job.take_verdict();
  if (awaited != nullptr) completion.body(completion, false);
  return nullptr;
}

// Only the Job of a completion has that for its group and also has its cancel flag.
void note_owner(const Fiber& self, Completion& work) {
  const Job* const job = self.frame->job;
  if (job == nullptr || job->cancel == nullptr || job->group == nullptr) return;
  const auto* const running = static_cast<const Completion*>(job->group);
  if (job->cancel != &running->cancel_request) return;
  work.owner =
      (running->is_coroutine && running->started ? running->id : running->owner) & Completion::id_mask;
}

}  // namespace weft::detail
