#include "flow/job/run_job.hpp"

#include "flow/completion/cycles.hpp"
#include "flow/completion/lending.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/own_work.hpp"
#include "flow/job/releaser.hpp"
#include "scheduler/registry/quiescence.hpp"

namespace weft::detail {
namespace {

// The job goes back to being held, until the future that its body returned has finished.
Work* continue_after(Fiber& self, Completion& job, Completion& awaited, Priority priority) {
  job.started = true;
  job.always = false;
  Linker linker = hold_until_finished(self, job, awaited, Waiting::for_outcome);
  if (job.cancel_request.value() == static_cast<std::int64_t>(Cancel::with_own_work))
    cancel_own_work(awaited, job.owner);
  return linker.close() ? Releaser(self, priority).release(job) : nullptr;
}

}  // namespace

Linker hold_until_finished(Fiber& self, Completion& job, Completion& awaited, Waiting role) {
  Unfinished<Stage::held>(self).disown();
  Linker linker(job);
  linker.add(&awaited, role);
  note_late_edge(awaited, job);
  lend_across(self, job, awaited);
  return linker;
}

Work* run_scheduled_job(Work& work, Fiber& self, Priority priority) {
  auto& job = static_cast<Completion&>(work);
  JobResult result = result_before_start(job);
  const bool starts = !job.started && result.outcome == Outcome::done;
  const bool ran = starts || job.started;
  if (starts) EnterGuard(self).slot().stats.jobs_run += 1;
  Completion* const awaited = call_body(self, job, result);
  return awaited != nullptr ? continue_after(self, job, *awaited, priority)
                            : Releaser(self, priority).finish(job, result, ran);
}

}  // namespace weft::detail
