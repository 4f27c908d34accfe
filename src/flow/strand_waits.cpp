// Suspending a strand. Its wait is an Edge among its job's `edges`, where cancelling finds it. In the ledger
// it is held if it awaits a completion, as a job behind a dependency is; and otherwise under way, as a parked
// job is.
#include "flow/completion.hpp"
#include "flow/linked_list.hpp"
#include "flow/strand.hpp"
#include "scheduler/countdown.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/raw_access.hpp"
#include "scheduler/submit.hpp"
#include "scheduler/wait.hpp"
#include "weft/detail/coroutine_frame.hpp"

namespace weft::detail {
namespace {

struct Delayed : Edge {
  Timer timer;
};

void push_strand(Fiber& self, Strand& strand) {
  const Place& place = strand.innermost->place;
  if (place.queue) {
    place.queue->push(self, strand);
  } else {
    push_job(Lease(self).slot(), strand, place.priority);
  }
}

WaitQueue& awaited_counter(const Strand& strand) {
  return RawAccess::queue_of(*static_cast<jobs::Counter*>(strand.subject));
}

// Whoever is to bring a local counter to zero is using the coroutine's locals.
bool is_at_local_counter(const Strand& awaiting) {
  if (awaiting.step != Strand::Step::await_counter) return false;
  for (const Strand* strand = &awaiting;; strand = strand->fork->parent) {
    for (const Call* call = strand->innermost; call != nullptr; call = call->caller) {
      if (is_in_frame(awaiting.subject, call->frame.address())) return true;
    }
    if (strand->fork == nullptr) return false;
  }
}

bool yields_to_cancel(const Edge& edge) {
  return edge.is_interruptible && !is_at_local_counter(*edge.strand);
}

bool is_delay(const Edge& edge) { return edge.strand->step == Strand::Step::delay; }

void free_wait(Edge& edge) {
  is_delay(edge) ? destroy_pooled(static_cast<Delayed&>(edge)) : free_edge(edge, job_of(*edge.strand));
}

void wake_strand(Waiter& waiter) {
  auto& edge = static_cast<Edge&>(waiter);
  Strand& strand = *edge.strand;
  Fiber& self = this_fiber();
  if (is_delay(edge)) timers::stop(static_cast<Delayed&>(edge).timer, nullptr);
  if (edge.earlier != nullptr) Lease(self).slot().ledger.release_held();
  detach_edge(edge, job_of(strand));
  free_wait(edge);
  push_strand(self, strand);
}

// `earlier` is what the strand waits for, or else null, and its step says.
Edge& make_wait(Strand& strand, Completion* earlier, bool is_interruptible) {
  Edge& edge = strand.step == Strand::Step::delay ? make_pooled<Delayed>()
               : strand.fork == nullptr           ? job_of(strand).make_first_edge()
                                                  : make_pooled<Edge>();
  edge.wake = wake_strand;
  edge.strand = &strand;
  edge.earlier = earlier;
  edge.is_interruptible = is_interruptible;
  return edge;
}

// Under the job's lock, so that a cancellation either comes first or finds the wait. Nothing ends the wait
// without that lock either.
bool publish_wait(Edge& edge) {
  Completion& job = job_of(*edge.strand);
  const QueueLock lock(job.cancel_request);
  if ((lock.value != 0 || is_cancelling_everything()) && yields_to_cancel(edge)) return false;
  const bool waits = edge.earlier != nullptr
                         ? enlist(*edge.earlier, edge, Waiting::coroutine)
                         : is_delay(edge) || countdown::enlist(awaited_counter(*edge.strand), edge);
  if (waits) linked_list::push_front(job.edges, edge);
  return waits;
}

bool start_delay(Delayed& delayed) {
  delayed.timer = {&delayed, *static_cast<Deadline*>(delayed.strand->subject)};
  return timers::start(delayed.timer, [&] { return publish_wait(delayed); });
}

bool suspend(Fiber& self, Strand& strand, Completion* earlier, bool is_interruptible) {
  Edge& edge = make_wait(strand, earlier, is_interruptible);
  (Lease(self).slot().ledger.*(earlier != nullptr ? &Ledger::held : &Ledger::begun)).add();
  if (is_delay(edge) ? start_delay(static_cast<Delayed&>(edge)) : publish_wait(edge)) return true;
  (Lease(self).slot().ledger.*(earlier != nullptr ? &Ledger::released : &Ledger::ended)).add();
  free_wait(edge);
  return false;
}

bool await_completion(Fiber& self, Strand& strand, Completion* awaited, bool is_interruptible) {
  if (awaited == nullptr || awaited->outcome() != Outcome::pending) return false;
  require_not_own_group(self, awaited);
  tell_listener([&](Listener& listener) {
    if (awaited->kind != Completion::Kind::promise) listener.depends(awaited, &job_of(strand), nullptr);
  });
  return suspend(self, strand, awaited, is_interruptible);
}

// Says whether the caller is the one to end the wait.
bool withdraw(Edge& edge) {
  if (is_delay(edge)) return edge.claim(Waiter::Ending::signalled);
  return QueueLock(edge.earlier != nullptr ? edge.earlier->state : awaited_counter(*edge.strand))
      .remove(edge);
}

}  // namespace

void queue_strand(Fiber& self, Strand& strand) {
  Lease(self).slot().ledger.begun.add();
  push_strand(self, strand);
}

bool suspend_strand(Fiber& self, Strand& strand) {
  const bool is_interruptible = is_cancellable(*strand.innermost);
  switch (strand.step) {
    case Strand::Step::delay: return suspend(self, strand, nullptr, is_interruptible);
    case Strand::Step::await_counter:
      return static_cast<jobs::Counter*>(strand.subject)->value() != 0 &&
             suspend(self, strand, nullptr, is_interruptible);
    default:
      return await_completion(self, strand, static_cast<Completion*>(strand.subject), is_interruptible);
  }
}

bool suspend_until_finished(Fiber& self, Strand& strand, Completion& work) {
  return await_completion(self, strand, &work, false);
}

Chain<Waiter> interrupt_strands(Completion& job) {
  Chain<Waiter> ended;
  for (Edge* edge = job.edges; edge != nullptr; edge = edge->links.next) {
    if (yields_to_cancel(*edge) && withdraw(*edge)) ended.push_back(*edge);
  }
  return ended;
}

}  // namespace weft::detail
