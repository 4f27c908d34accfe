#include "flow/submit_job.hpp"

#include <utility>

#include "flow/claims.hpp"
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

bool enter_as_held(Fiber& self) {
  const Lease lease(self);
  Slot& own = lease.slot_or_abort("schedule a job");
  own.ledger.held.add();
  if (is_accepted(self, own.core)) [[likely]] {
    return true;
  }
  own.ledger.released.add();
  note_quiet(own.core);
  return false;
}

}  // namespace

bool admit_job(Fiber& self, Completion& job, const JobOptions& options, Completion* source) {
  job.name = options.name;
  job.priority = options.priority.value_or(self.frame->priority);
  job.always = options.always;
  if (options.thread != nullptr) job.thread = QueueAccess::state_of(*options.thread);
  note_owner(self, job);
  if (enter_as_held(self)) {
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
  Linker linker(job);
  linker.add(source, Waiting::for_outcome);
  link_job(linker, job, options);
  if (linker.close()) Releaser(self).release(job);
}

void submit(Completion& job, const JobOptions& options, Completion* source) {
  job.run = run_scheduled_job;
  submit_job(job, options, source);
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
