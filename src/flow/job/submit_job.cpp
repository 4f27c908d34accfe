#include "flow/job/submit_job.hpp"

#include <utility>

#include "base/report.hpp"
#include "flow/completion/lending.hpp"
#include "flow/data/ordering.hpp"
#include "flow/job/gather.hpp"
#include "flow/job/membership.hpp"
#include "flow/job/releaser.hpp"
#include "flow/job/run_job.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/own_queue.hpp"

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
  join_its_group(job);
  close_gather(job);
}

bool enter_as_held(Fiber& self) {
  const EnterGuard guard(self);
  Unfinished<Stage::held> held(self, guard.slot_or_abort("schedule a job"));
  if (!held.is_accepted()) return false;
  held.disown();
  return true;
}

}  // namespace

bool admit_job(Fiber& self, Completion& job, const JobOptions& options, Completion* source) {
  job.name = options.name;
  give_priority(job, options.priority.value_or(self.current->priority));
  job.always = options.always;
  if (options.thread != nullptr) job.thread = QueueAccess::state_of(*options.thread);
  note_owner(self, job);
  inherit_origin(job.origin, job.name, self.current->job);
  if (options.group) change_group(job.origin, GroupAccess::state_of(*options.group));
  if (enter_as_held(self)) {
    tell_observer([&](Observer& observer) { observer.submitted(self, &job); });
    return true;
  }
  end_refused(job, options, source);
  return false;
}

void link_job(Linker& linker, Completion& job, const JobOptions& options) {
  if (!options.after.empty()) linker.add_all(options.after);
  if (!options.reads.empty() || !options.writes.empty()) {
    if (!job.access_set) job.access_set = Ref<AccessSet>::adopt(&make_pooled<AccessSet>());
    job.access_set->add(options);
  }
  if (!job.access_set) return;
  enter_access_set(job, [&](Completion& earlier, const char* resource) {
    linker.add(&earlier, Waiting::for_order, resource);
  });
}

void submit_job(Completion& job, const JobOptions& options, Completion* source) {
  const Checkpoints checkpoints;
  Fiber& self = this_fiber();
  const EnterGuard guard(self, EnterGuard::Need::own_slot);  // Saves each step below its own.
  if (!admit_job(self, job, options, source)) return;
  Linker linker(job);
  linker.add(source, Waiting::for_outcome);
  link_job(linker, job, options);
  join_its_group(job);
  if (linker.close()) Releaser(self).release(job);
}

void submit(Completion& job, const JobOptions& options, Completion* source) {
  job.run = run_scheduled_job;
  submit_job(job, options, source);
}

void submit_blocking(Completion& job, const JobOptions& options) {
  if (options.thread != nullptr) {
    abort_with(Misuse::bad_argument,
               {named("blocking call", options.name), " is given a ThreadQueue, but runs ",
                "on the blocking pool. Leave JobOptions::thread unset."});
  }
  job.thread = EnterGuard(this_fiber()).slot_or_abort("make a blocking call").registry.blocking_pool;
  submit(job, options);
}

void take_on_outcome_of(const Completion& source) {
  Job& job = *this_fiber().current->job;
  if (const Fault* const fault = fault_of(source)) {
    keep_first_fault(job.fault, FaultRef::share(const_cast<Fault*>(fault)));
  } else {
    job.saw_cancel = true;
  }
}

}  // namespace weft::detail
