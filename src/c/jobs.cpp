#include "c/jobs.hpp"

#include <chrono>

#include "c/callback.hpp"
#include "flow/completion/edges.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "weft/schedule.hpp"
#include "weft/this_job.hpp"

namespace weft::detail::c {

void add_lists(JobOptions& options, const weft_job_options& given) {
  for (weft_job* const job : std::span(given.after, given.after_count))
    options.after.push_back(LentHandle(job).handle);
  for (const weft_region& region : std::span(given.reads, given.read_count))
    options.reads.push_back(region_from(region));
  for (const weft_region& region : std::span(given.writes, given.write_count))
    options.writes.push_back(region_from(region));
}

weft_status report_outcome(const Completion& job, Outcome outcome) {
  return outcome == Outcome::failed ? explain(WEFT_FAILED, {text_of(fault_of(job))}) : status_of(outcome);
}

namespace {

bool is_kept_from_this_wait(const Completion& job) {
  return job.thread && !job.started && !this_fiber().pooled &&
         job.thread->is_kept_from_waits_of(*this_fiber().thread);
}

// Not JobHandle::wait, which would rethrow what a C++ job has thrown.
WEFT_ALWAYS_INLINE weft_status wait_for_job(weft_job* job, Deadline deadline) {
  if (job == nullptr) return WEFT_OK;
  Completion& completion = *LentHandle(job).completion();
  if (completion.outcome() == Outcome::pending) {
    const JobGroup* const work = deadline == never ? parts_of(completion) : nullptr;
    if (const weft_status error = require_able_to_wait(work)) return error;
    if (deadline == never && is_kept_from_this_wait(completion)) {
      return explain(WEFT_ERROR_STATE,
                     {"the job is in this thread's own queue, which has WEFT_NOT_IN_WAITS. ",
                      "Pump the queue until the job has finished."});
    }
  }
  return report_outcome(completion, wait_for(completion, deadline));
}

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;

WEFT_FLATTEN weft_status weft_schedule(weft_function function, void* context, const weft_job_options* options,
                                       weft_job** job) {
  return giving_job(__func__, job, [&] {
    if (function == nullptr) return refuse_null("function");
    return submit_with(options, job, [&](const weft::JobOptions& settings, const weft_job_options& given) {
      return with_callable(function, context, given.cleanup,
                           [&](auto callable) { return weft::schedule(settings, std::move(callable)); });
    });
  });
}

weft_status weft_schedule_parallel(size_t count, size_t min_range, weft_loop_body body, void* context,
                                   const weft_job_options* options, weft_job** job) {
  return giving_job(__func__, job, [&] {
    if (body == nullptr) return refuse_null("body");
    return submit_with(options, job, [&](const weft::JobOptions& settings, const weft_job_options& given) {
      return weft::schedule(settings, [count, min_range, body, owned = OwnedContext(context, given.cleanup)] {
        run_ranges(nullptr, count, min_range, body, owned.get());
      });
    });
  });
}

WEFT_FLATTEN weft_status weft_job_wait(weft_job* job) {
  return guarded(__func__, [&] { return wait_for_job(job, weft::detail::never); });
}

weft_status weft_job_wait_for(weft_job* job, uint64_t nanoseconds) {
  const std::chrono::duration<uint64_t, std::nano> time(nanoseconds);
  return guarded(__func__, [&] { return wait_for_job(job, weft::detail::deadline_after(time)); });
}

weft_status weft_job_status(weft_job* job) {
  return guarded(__func__, [&]() -> weft_status {
    const LentHandle lent(job);
    return job != nullptr ? report_outcome(*lent.completion(), lent.handle.outcome()) : WEFT_OK;
  });
}

void weft_job_cancel(weft_job* job) { LentHandle(job).handle.cancel(); }

weft_status weft_job_set_priority(weft_job* job, weft_priority priority) {
  return guarded(__func__, [&]() -> weft_status {
    if (priority < WEFT_PRIORITY_HIGH || priority > WEFT_PRIORITY_BACKGROUND)
      return refuse_value("priority", priority, "from WEFT_PRIORITY_HIGH to WEFT_PRIORITY_BACKGROUND");
    LentHandle(job).handle.set_priority(*priority_from(priority));
    return WEFT_OK;
  });
}

weft_job* weft_job_retain(weft_job* job) {
  if (job != nullptr) LentHandle(job).completion()->retain();
  return job;
}

void weft_job_release(weft_job* job) {
  if (job != nullptr) LentHandle(job).completion()->release();
}

int32_t weft_cancelled() { return weft::this_job::cancelled() ? 1 : 0; }

void weft_fail(const char* why) {
  guarded(__func__, [&] {
    weft::this_job::fail(why != nullptr ? why : "weft_fail was given no reason");
    return WEFT_OK;
  });
}

void weft_yield() { weft::this_job::yield(); }

void weft_sleep(uint64_t nanoseconds) {
  weft::this_job::sleep_for(std::chrono::duration<uint64_t, std::nano>(nanoseconds));
}
