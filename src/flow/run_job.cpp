#include "flow/run_job.hpp"

#include "flow/completion.hpp"
#include "flow/cycles.hpp"
#include "flow/own_work.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/slot.hpp"

namespace weft::detail {
namespace {

// The job goes back to being held, until the future that its body returned has finished.
Work* continue_after(Fiber& self, Completion& job, Completion& awaited, Priority band) {
  job.started = true;
  job.always = false;
  Lease(self).slot().ledger.held.add();
  Linker linker(job);
  linker.add(&awaited, Waiting::for_outcome);
  note_late_edge(awaited, job);
  if (job.cancel_request.value() == static_cast<std::int64_t>(Cancel::with_own_work))
    cancel_own_work(awaited, job.owner);
  return linker.close() ? Releaser(self, band).release(job) : nullptr;
}

}  // namespace

Work* run_scheduled_job(Work& work, Fiber& self, Priority band) {
  auto& job = static_cast<Completion&>(work);
  Verdict verdict = verdict_before_start(job);
  const bool starts = !job.started && verdict.outcome == Outcome::done;
  const bool ran = starts || job.started;
  if (starts) Lease(self).slot().stats.jobs_run += 1;
  Completion* const awaited = call_body(self, job, verdict);
  return awaited != nullptr ? continue_after(self, job, *awaited, band)
                            : Releaser(self, band).finish(job, verdict, ran);
}

}  // namespace weft::detail
