// Suspending a strand. In the ledger, one that awaits a completion is held, as a job behind a dependency is;
// one that awaits a counter or a time is under way, as a parked job is.
#include "flow/completion.hpp"
#include "flow/strand.hpp"
#include "scheduler/countdown.hpp"
#include "scheduler/flag.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/raw_access.hpp"
#include "scheduler/submit.hpp"
#include "scheduler/wait.hpp"

namespace weft::detail {
namespace {

struct Delayed : Waiter {
  Strand* strand = nullptr;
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

void wake_held(Waiter& waiter) {
  Fiber& self = this_fiber();
  Lease(self).slot().ledger.release_held();
  push_strand(self, *static_cast<Suspension&>(waiter).strand);
}

void wake_under_way(Waiter& waiter) { push_strand(this_fiber(), *static_cast<Suspension&>(waiter).strand); }

void wake_delayed(Waiter& waiter) {
  auto& delayed = static_cast<Delayed&>(waiter);
  Strand& strand = *delayed.strand;
  timers::stop(delayed.timer, &job_of(strand).cancel_request);
  destroy_pooled(delayed);
  push_strand(this_fiber(), strand);
}

bool await_completion(Fiber& self, Suspension& suspension) {
  auto& awaited = *static_cast<Completion*>(suspension.object);
  require_not_own_group(self, &awaited);
  tell_listener([&](Listener& listener) {
    if (awaited.kind != Completion::Kind::promise)
      listener.depends(&awaited, &job_of(*suspension.strand), nullptr);
  });
  suspension.wake = wake_held;
  Lease(self).slot().ledger.held.add();
  if (enlist(awaited, suspension, Waiting::coroutine)) return true;
  Lease(self).slot().ledger.released.add();
  return false;
}

bool await_counter(Suspension& suspension) {
  suspension.wake = wake_under_way;
  return countdown::enlist(RawAccess::queue_of(*static_cast<jobs::Counter*>(suspension.object)), suspension);
}

bool await_time(Strand& strand, Deadline deadline) {
  auto& delayed = make_pooled<Delayed>();
  delayed.wake = wake_delayed;
  delayed.strand = &strand;
  delayed.timer = {&delayed, deadline, true};
  WaitQueue& request = job_of(strand).cancel_request;
  if (timers::start(delayed.timer,
                    [&] { return !is_cancelling_everything() && flag::enlist(request, delayed); }))
    return true;
  destroy_pooled(delayed);
  return false;
}

}  // namespace

void queue_strand(Fiber& self, Strand& strand) {
  Lease(self).slot().ledger.begun.add();
  push_strand(self, strand);
}

bool suspend_strand(Fiber& self, Strand& strand) {
  if (strand.step == Strand::Step::await_outcome || strand.step == Strand::Step::await_value) {
    return await_completion(self, *static_cast<Suspension*>(strand.subject));
  }
  Lease(self).slot().ledger.begun.add();
  const bool suspended = strand.step == Strand::Step::delay
                             ? await_time(strand, *static_cast<Deadline*>(strand.subject))
                             : await_counter(*static_cast<Suspension*>(strand.subject));
  if (!suspended) Lease(self).slot().ledger.ended.add();
  return suspended;
}

}  // namespace weft::detail
