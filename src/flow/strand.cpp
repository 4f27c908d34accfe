// The loop that drives coroutines.
#include "flow/strand.hpp"

#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "base/report.hpp"
#include "flow/claims.hpp"
#include "flow/own_work.hpp"
#include "flow/roster.hpp"
#include "flow/submit_job.hpp"
#include "scheduler/flag.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/submit.hpp"

namespace weft::detail {
namespace {

using Step = Strand::Step;

Work* run_strand(Work& work, Fiber& self, Priority band);

/// See start_task(). As a Waiter it passes on the cancellation of the job that it stands in for, and holds a
/// reference to itself until then.
struct StandIn : Completion, Waiter {
  StandIn(TaskPromiseBase& promise, const Job& job)
      : Completion(destroy_pooled_as<StandIn, Counted>),
        launch(promise, &value),
        access(job.access),
        outer_request(job.cancel) {
    stands_in = 1;
    wake = [](Waiter& waiter) {
      const auto self = Ref<StandIn>::adopt(&static_cast<StandIn&>(waiter));
      cancel(*self);
    };
  }

  void follow_outer_request() {
    if (outer_request == nullptr) return;
    retain();
    if (!flag::enlist(*outer_request, *this)) wake(*this);
  }

  void leave_outer_request() {
    if (outer_request != nullptr && QueueLock(*outer_request).remove(*this)) release();
  }

  std::optional<Stored<void>> value;
  Launch launch;
  const Access access;
  WaitQueue* const outer_request;
};

Access access_of(const Completion& job) {
  return job.stands_in ? static_cast<const StandIn&>(job).access : Access{job.claim.get()};
}

/// One stretch of a coroutine job on one fiber. Each step returns the strand to go on with, or null.
class Driving {
 public:
  Driving(Fiber& self, Strand& strand)
      : self_(self),
        record_(job_of(strand)),
        job_(job_for(record_, access_of(record_))),
        queue_(strand.innermost->place.queue.get()),
        priority_(strand.innermost->place.priority),
        frame_(self, &job_, priority_) {}

  /// Gives the strand at the job's base if that has ended.
  Strand* drive(Strand& first) {
    for (Strand* strand = &first; strand != nullptr;) strand = advance(*strand);
    return ended_;
  }

 private:
  bool is_cancelled(const Call& call) const {
    return is_cancel_requested(record_.cancel_request) && is_cancellable(call);
  }

  Strand* advance(Strand& strand) {
    const bool cancelled = is_cancelled(*strand.innermost);
    if (cancelled && waits_for_own_work(strand)) [[unlikely]] {
      return nullptr;
    }
    strand.has_passed_cancel_on = false;
    if (queue_ != nullptr && queue_->is_closed()) [[unlikely]] {
      return abandon(strand);
    }
    return take_step(resume(strand, cancelled));
  }

  WEFT_NOINLINE bool waits_for_own_work(Strand& strand) {
    const bool awaits_completion = strand.step == Step::await_outcome || strand.step == Step::await_value;
    if (!awaits_completion || strand.subject == nullptr || std::exchange(strand.has_passed_cancel_on, true))
      return false;
    const Ref<Completion> work = cancel_own_work(*static_cast<Completion*>(strand.subject), record_.id);
    return work && suspend_until_finished(self_, strand, *work);
  }

  // A cancelled coroutine ends in place of being resumed, so that it cannot catch its way into a loop. So
  // does one that cannot be thrown into, for a value that is missing.
  Strand& resume(Strand& strand, bool cancelled) {
    Call& call = *strand.innermost;
    bool must_end = (cancelled || !call.can_be_thrown_into) && take_on_missing_value(strand, call);
    if (cancelled && !std::exchange(must_end, true)) call.outcome = Outcome::cancelled;
    call.shield = Shield::none;
    strand.step = Step::leave_call;
    if (must_end) [[unlikely]] {
      call.frame.destroy();
    } else {
      call.frame.resume();
    }
    if (!job_.went_well()) [[unlikely]] {
      keep_verdict();
    }
    return strand;
  }

  static bool take_on_missing_value(const Strand& strand, Call& call) {
    if (strand.step == Step::await_value) {
      const auto& awaited = *static_cast<Completion*>(strand.subject);
      if (awaited.outcome() == Outcome::done) return false;
      call.fault = FaultRef::share(const_cast<Fault*>(fault_of(awaited)));
      call.outcome = call.fault ? Outcome::failed : Outcome::cancelled;
      return true;
    }
    // After these two steps `subject` is the call that went wrong, or null.
    const bool awaited_tasks = strand.step == Step::enter_call || strand.step == Step::fork;
    const auto* const awaited = awaited_tasks ? static_cast<const Call*>(strand.subject) : nullptr;
    if (awaited == nullptr) return false;
    call.outcome = awaited->outcome;
    call.fault = awaited->fault;
    return true;
  }

  // The job may end on another thread, so what this_job has noted here goes to its record before any
  // hand-over.
  void keep_verdict() {
    if (FaultRef fault = take_fault(job_.fault)) keep_first_fault(record_.fault, std::move(fault));
    if (job_.saw_cancel) record_.cut_short = true;
    job_.saw_cancel = false;
  }

  Strand* take_step(Strand& strand) {
    switch (strand.step) {
      case Step::leave_call: return leave_call(strand);
      case Step::enter_call:
        return enter_call(strand, *static_cast<Call*>(std::exchange(strand.subject, nullptr)));
      case Step::fork: return fork(*static_cast<Fork*>(strand.subject));
      case Step::move:
        if (is_cancelled(*strand.innermost)) return &strand;
        queue_strand(self_, strand);
        return nullptr;
      default: return suspend_strand(self_, strand) ? nullptr : &strand;
    }
  }

  static bool shields_callees(const Call& call) { return call.is_shielded || call.shield == Shield::all; }

  static Strand* enter_call(Strand& strand, Call& call) {
    call.is_shielded = shields_callees(*strand.innermost);
    call.caller = std::exchange(strand.innermost, &call);
    call.place = call.caller->place;
    return &strand;
  }

  WEFT_ALWAYS_INLINE Strand* leave_call(Strand& strand) {
    Call& call = *strand.innermost;
    if (call.caller != nullptr) {
      strand.innermost = call.caller;
      strand.take_step(Step::enter_call, call.outcome != Outcome::done ? &call : nullptr);
      return go_on_with(strand);
    }
    if (strand.fork != nullptr) return leave_branch(strand);
    ended_ = &strand;
    return nullptr;
  }

  // Here if this is its place, and otherwise through a queue.
  Strand* go_on_with(Strand& strand) {
    const Place& place = strand.innermost->place;
    if (place.queue.get() == queue_ && place.priority == priority_) [[likely]] {
      return &strand;
    }
    queue_strand(self_, strand);
    return nullptr;
  }

  Strand* fork(Fork& fork) {
    const std::span branches(fork.branches, fork.count);
    if (branches.empty()) return join(fork);
    if (shields_callees(*fork.parent->innermost)) {
      for (Strand& branch : branches) branch.innermost->is_shielded = true;
    }
    {
      // The last first, so that this thread takes them back in order.
      const Lease lease(self_);
      Slot& own = lease.slot();
      own.ledger.begun.add(branches.size() - 1);
      for (std::size_t i = branches.size(); i-- > 1;) push_job(own, branches[i], priority_);
    }
    checkpoint();
    return queue_ == nullptr ? &branches.front() : go_on_with(branches.front());
  }

  Strand* leave_branch(Strand& branch) {
    Fork& fork = *branch.fork;
    if (branch.innermost->outcome != Outcome::done) fork.went_wrong = true;
    return --fork.unfinished == 0 ? join(fork) : nullptr;
  }

  Strand* join(Fork& fork) {
    fork.parent->take_step(Step::fork, fork.went_wrong ? const_cast<Call*>(&worst_of(fork)) : nullptr);
    return go_on_with(*fork.parent);
  }

  // For a strand whose queue has gone: ends all its coroutines, innermost first.
  WEFT_NOINLINE Strand* abandon(Strand& strand) {
    for (;; strand.innermost = strand.innermost->caller) {
      strand.innermost->frame.destroy();
      strand.innermost->outcome = Outcome::cancelled;
      if (strand.innermost->caller == nullptr) return leave_call(strand);
    }
  }

  Fiber& self_;
  Completion& record_;
  Job job_;
  const OwnQueue* const queue_;
  const Priority priority_;
  const EnteredFrame frame_;
  Strand* ended_ = nullptr;
};

Strand* drive_reported(Fiber& self, Strand& strand) {
  const Completion& job = job_of(strand);
  const ReportedUnit reported(
      self, [&] { return Unit{Unit::Kind::job, &job, job.name, strand.innermost->place.priority, &job}; });
  return Driving(self, strand).drive(strand);
}

Work* run_strand(Work& work, Fiber& self, Priority band) {
  Strand* const ended = drive_reported(self, static_cast<Strand&>(work));
  if (ended == nullptr) return nullptr;
  Completion& job = job_of(*ended);
  Call& call = *ended->innermost;
  roster::leave_coroutine(static_cast<Launch&>(*ended));
  if (job.stands_in) static_cast<StandIn&>(job).leave_outer_request();
  Verdict verdict = verdict_before_start(job);  // By now, what this_job has noted.
  take_on(verdict, {call.outcome, std::exchange(call.fault, {})});
  return Releaser(self, band).finish(job, verdict, true);
}

void prepare(Completion& job, Launch& launch) {
  launch.run = run_strand;
  launch.group = &job;
  job.is_coroutine = 1;
}

void begin_running(Fiber& self, Completion& job, Launch& launch) {
  roster::enter_coroutine(self, launch);
  job.started = true;
  launch.call.place = {job.thread, job.priority};
}

}  // namespace

Work* start_coroutine(Completion& job, Launch& launch, Fiber& self, Priority band) {
  Verdict verdict = verdict_before_start(job);
  if (verdict.outcome != Outcome::done) {
    call_body(self, job, verdict);
    return Releaser(self, band).finish(job, verdict, false);
  }
  Lease(self).slot().stats.jobs_run += 1;
  begin_running(self, job, launch);
  return run_strand(launch, self, band);
}

void submit_coroutine(Completion& job, Launch& launch, const JobOptions& options, Completion* source) {
  prepare(job, launch);
  submit_job(job, options, source);
}

Ref<Completion> start_stand_in(TaskPromiseBase& promise, OwnQueue* queue) {
  const Checkpoints checkpoints;
  Fiber& self = this_fiber();
  auto& job = make_pooled<StandIn>(promise, *self.frame->job);
  Completion& record = job;
  record.group = &record;
  job.name = self.frame->job->name;
  job.priority = self.frame->priority;
  job.thread = Ref<OwnQueue>::share(queue);
  note_owner(self, job);
  prepare(job, job.launch);
  tell_listener([&](Listener& listener) { listener.submitted(self, &record); });
  begin_running(self, job, job.launch);
  job.follow_outer_request();
  queue_strand(self, job.launch);
  return Ref<Completion>::adopt(&job);
}

const Call& worst_of(const Fork& fork) {
  const Call* worst = fork.branches[0].innermost;
  for (const Strand& branch : std::span(fork.branches, fork.count).subspan(1)) {
    const Call& call = *branch.innermost;
    if (worst->outcome == Outcome::failed) break;
    if (call.outcome == Outcome::failed || worst->outcome == Outcome::done) worst = &call;
  }
  return *worst;
}

void fail_call(Call& call, Outcome outcome, std::string_view why, std::exception_ptr exception) {
  call.outcome = outcome;
  if (outcome == Outcome::failed)
    call.fault = make_fault(describe(this_fiber().frame->job), why, std::move(exception));
}

void drop_task(TaskPromiseBase& promise) noexcept {
  Fiber& self = this_fiber();
  if (self.doomed_tasks != nullptr) {
    promise.next_doomed = std::exchange(*self.doomed_tasks, &promise);
    return;
  }
  promise.next_doomed = nullptr;
  TaskPromiseBase* doomed = &promise;
  self.doomed_tasks = &doomed;
  while (TaskPromiseBase* const next = doomed) {
    doomed = next->next_doomed;
    std::coroutine_handle<>::from_address(next->frame).destroy();
  }
  self.doomed_tasks = nullptr;
}

void abort_empty_task() {
  abort_with(Misuse::no_value,
             {describe(this_fiber().frame->job), " awaits or launches a Task that is empty, or has ",
              "been started before. Call the coroutine again for another."});
}

}  // namespace weft::detail
