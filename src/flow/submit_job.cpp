#include "flow/submit_job.hpp"

#include <utility>

#include "flow/claims.hpp"
#include "flow/heir.hpp"
#include "flow/run_job.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/quiescence.hpp"
#include "scheduler/submit.hpp"

namespace weft::detail {
namespace {

// It never reaches a queue, but still ends only after the jobs that it names. Those are all going to finish,
// which cannot be said of a promise.
void end_refused(Completion& job, const JobOptions& options, Completion* source) {
  job.always = false;
  job.cut_short = true;
  job.thread = {};
  begin_gather(job);
  const auto follow = [&](Completion* earlier) {
    if (earlier != nullptr && earlier->kind == Completion::Kind::job) gather_from(job, earlier);
  };
  follow(source);
  for (const JobHandle& earlier : options.after) follow(HandleAccess::job_of(earlier));
  close_gather(job);
}

WEFT_NOINLINE void withdraw_held(Slot& own) {
  own.ledger.released.add();
  note_quiet(own.core);
}

// Under a lease.
WEFT_ALWAYS_INLINE bool enter_as_held(const Fiber& self, Slot& own) {
  own.ledger.held.add();
  if (is_accepted(self, own.core)) [[likely]] {
    return true;
  }
  withdraw_held(own);
  return false;
}

// The same for a thread that has a slot already; false for any other.
WEFT_ALWAYS_INLINE bool try_enter_as_held(Thread& thread) {
  if (thread.fiber->pooled) return enter_as_held(*thread.fiber, *thread.slot);
  const BriefLease lease(thread);
  return lease && enter_as_held(*thread.fiber, *thread.slot);
}

void link_and_release(Fiber& self, Completion& job, const JobOptions& options, Completion* source) {
  Linker linker(job);
  linker.add(source, Waiting::for_outcome);
  link_job(linker, job, options);
  if (linker.close()) Releaser(self).release(job);
}

// Out of line, so that the short way has no options to make.
WEFT_NOINLINE void submit_with_default_options(Completion& job, Completion& source) {
  submit_continuation(job, source, JobOptions());
}

WEFT_NOINLINE void follow_finished(Completion& job, Completion& source) {
  link_and_release(this_fiber(), job, {}, &source);
}

}  // namespace

bool admit_job(Fiber& self, Completion& job, const JobOptions& options, Completion* source) {
  job.name = options.name;
  job.priority = options.priority.value_or(self.frame->priority);
  job.always = options.always;
  if (options.thread != nullptr) job.thread = QueueAccess::state_of(*options.thread);
  if (enter_as_held(self, Lease(self).slot_or_abort("schedule a job"))) {
    tell_listener([&](Listener& listener) { listener.submitted(self, &job); });
    return true;
  }
  end_refused(job, options, source);
  return false;
}

void link_job(Linker& linker, Completion& job, const JobOptions& options) {
  for (const JobHandle& earlier : options.after)
    linker.add(HandleAccess::job_of(earlier), Waiting::for_outcome);
  if (!options.reads.empty() || !options.writes.empty()) {
    if (!job.claim) job.claim = Ref<Claim>::adopt(&make_pooled<Claim>());
    job.claim->add(options);
  }
  if (!job.claim) return;
  enter_claim(job, [&](Completion& earlier, const char* resource) {
    linker.add(&earlier, Waiting::for_order, resource);
  });
}

void submit_job(Completion& job, const JobOptions& options, Completion* source) {
  const Checkpoints checkpoints;
  Fiber& self = this_fiber();
  job.group = &job;
  if (!admit_job(self, job, options, source)) return;
  link_and_release(self, job, options, source);
}

void submit(Completion& job, const JobOptions& options) {
  job.run = run_scheduled_job;
  submit_job(job, options, nullptr);
}

WEFT_NOINLINE void submit_continuation(Completion& job, Completion& source, const JobOptions& options) {
  job.run = run_scheduled_job;
  if (is_seam_in_use() || !options.after.empty() || !options.reads.empty() || !options.writes.empty())
    return submit_job(job, options, &source);
  job.group = &job;
  Fiber& self = this_fiber_on_entry();
  if (admit_job(self, job, options, &source) && !enlist_heir(source, job)) follow_finished(job, source);
}

WEFT_NOINLINE void submit_continuation(Completion& job, Completion& source) {
  Thread* const thread = current_thread;
  if (thread == nullptr || is_seam_in_use() || !try_enter_as_held(*thread)) [[unlikely]] {
    return submit_with_default_options(job, source);
  }
  job.run = run_scheduled_job;
  job.group = &job;
  job.priority = thread->fiber->frame->priority;
  if (!enlist_heir(source, job)) [[unlikely]] {
    follow_finished(job, source);
  }
}

void take_on_outcome_of(const Completion& source) {
  Job& job = *this_fiber().frame->job;
  if (const Fault* const fault = fault_of(source)) {
    keep_first_fault(job.fault, FaultRef::share(const_cast<Fault*>(fault)));
  } else {
    job.saw_cancel = true;
  }
}

}  // namespace weft::detail
