// The loop that drives coroutines.
#include "flow/strand.hpp"

#include <atomic>
#include <span>
#include <utility>

#include "base/report.hpp"
#include "flow/claims.hpp"
#include "flow/submit_job.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/take_back.hpp"

namespace weft::detail {
namespace {

using Step = Strand::Step;

Work* run_strand(Work& work, Fiber& self, Priority band);

/// One stretch of a coroutine job on one fiber. Each step returns the strand to go on with, or null.
class Driving {
 public:
  Driving(Fiber& self, Strand& strand)
      : self_(self),
        record_(job_of(strand)),
        job_(job_for(record_, record_.claim.get())),
        queue_(strand.innermost->place.queue.get()),
        priority_(strand.innermost->place.priority),
        frame_(self, &job_, priority_) {}

  /// Gives the strand at the job's base if that has ended.
  Strand* drive(Strand& first) {
    Strand* strand = queue_ != nullptr && queue_->is_closed() ? abandon(first) : &first;
    while (strand != nullptr) strand = take_step(resume(*strand));
    return ended_;
  }

 private:
  // A coroutine that cannot be thrown into ends in place of being resumed for a value that is missing.
  Strand& resume(Strand& strand) {
    Call& call = *strand.innermost;
    const bool must_end = !call.can_be_thrown_into && take_on_missing_value(strand, call);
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
      const auto& awaited = *static_cast<Completion*>(static_cast<Suspension*>(strand.subject)->object);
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
      case Step::move: queue_strand(self_, strand); return nullptr;
      default: return suspend_strand(self_, strand) ? nullptr : &strand;
    }
  }

  static Strand* enter_call(Strand& strand, Call& call) {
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
    if (place.queue.get() == queue_ && place.priority == priority_ &&
        (queue_ == nullptr || !queue_->is_closed())) [[likely]] {
      return &strand;
    }
    queue_strand(self_, strand);
    return nullptr;
  }

  Strand* fork(Fork& fork) {
    const std::span branches(fork.branches, fork.count);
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

  // While branches run one after another on one thread, they are counted off together; if all do, with no
  // atomic.
  WEFT_ALWAYS_INLINE Strand* leave_branch(Strand& branch) {
    Fork& fork = *branch.fork;
    if (branch.innermost->outcome != Outcome::done) fork.went_wrong = true;
    const std::uint32_t done = branch.siblings_done + 1;
    if (done != fork.count) {
      if (Strand* const sibling = take_sibling(fork)) {
        sibling->siblings_done = done;
        return sibling;
      }
      if (fork.unfinished.fetch_sub(done) != done) return nullptr;
    }
    fork.parent->take_step(Step::fork, fork.went_wrong ? const_cast<Call*>(&worst_of(fork)) : nullptr);
    return go_on_with(*fork.parent);
  }

  // Only one that has not started: it has no count of its own to lose.
  WEFT_ALWAYS_INLINE Strand* take_sibling(const Fork& fork) {
    if (queue_ != nullptr) return nullptr;
    Slot& own = *self_.thread->slot;
    Work* const work = is_calm(*self_.thread, own.core, priority_) ? pop_if_member(own, priority_, &record_)
                                                                   : take_strand_with_care();
    auto* const strand = static_cast<Strand*>(work);
    if (strand == nullptr) return nullptr;
    if (strand->fork != &fork || strand->step != Step::leave_call) {
      put_back(own, *strand, priority_);
      return nullptr;
    }
    own.ledger.ended.add();
    return strand;
  }

  WEFT_NOINLINE Work* take_strand_with_care() {
    if (is_seam_in_use() || has_reason_to_step_aside(self_, priority_)) return nullptr;
    return take_own_member(*self_.thread->slot, priority_, &record_);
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
  Verdict verdict = verdict_before_start(job);  // By now, what this_job has noted.
  take_on(verdict, {call.outcome, std::exchange(call.fault, {})});
  return Releaser(self, band).finish(job, verdict, true);
}

}  // namespace

Work* start_coroutine(Completion& job, Launch& launch, Fiber& self, Priority band) {
  Verdict verdict = verdict_before_start(job);
  if (verdict.outcome != Outcome::done) {
    call_body(self, job, verdict);
    return Releaser(self, band).finish(job, verdict, false);
  }
  job.started = true;
  Lease(self).slot().stats.jobs_run += 1;
  launch.call.place = {job.thread, job.priority};
  return run_strand(launch.strand, self, band);
}

void submit_coroutine(Completion& job, Launch& launch, const JobOptions& options) {
  launch.strand.run = run_strand;
  launch.strand.group = &job;
  job.is_coroutine = true;
  submit_job(job, options, nullptr);
}

const Call& worst_of(const Fork& fork) {
  const Call* worst = fork.branches[0].innermost;
  for (const Strand& branch : std::span(fork.branches, fork.count).subspan(1)) {
    const Call& call = *branch.innermost;
    if (worst->outcome == Outcome::failed) {
      if (call.fault.get() != worst->fault.get()) mark_seen(call.fault.get());
    } else if (call.outcome == Outcome::failed || worst->outcome == Outcome::done) {
      worst = &call;
    }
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
