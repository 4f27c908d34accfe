#include "weft/this_job.hpp"

#include <utility>

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/flag.hpp"

namespace weft {
namespace detail {

void fail_this_job(std::string_view why, std::exception_ptr exception) {
  Job* const job = this_fiber().current->job;
  if (job != nullptr && job->fault.load() != nullptr) return;  // A job has one failure: its first.
  FaultRef fault = make_fault(describe(job), why, std::move(exception));
  if (job != nullptr) keep_first_fault(job->fault, std::move(fault));
}

void end_this_job_cancelled() {
  if (Job* const job = this_fiber().current->job) job->saw_cancel = true;
}

// A sleep is a timed wait for the job to be cancelled.
void sleep_until(Deadline deadline) {
  checkpoint();
  if (deadline <= now()) return;
  Fiber& self = this_fiber();
  const Job* const job = self.current->job;
  WaitQueue never_cancelled;
  const bool cancellable = job != nullptr && job->cancel != nullptr;
  WaitQueue& request = cancellable ? *job->cancel : never_cancelled;
  wait_until(self, {WaitReason::Kind::sleep, &request}, request, deadline, [&](Waiter& waiter) {
    if (cancellable && (is_cancelling_everything() || is_group_cancelled(*job->origin))) return false;
    return flag::enlist(request, waiter);
  });
}

}  // namespace detail

namespace this_job {

bool cancelled() {
  detail::checkpoint();
  detail::Job* const job = detail::this_fiber().current->job;
  if (job == nullptr || job->cancel == nullptr) return false;
  if (!detail::is_cancel_requested(*job->cancel) && !detail::is_group_cancelled(*job->origin)) return false;
  job->saw_cancel = true;
  return true;
}

void fail(std::string_view why) { detail::fail_this_job(why, nullptr); }

const char* name() {
  const detail::Job* const job = detail::this_fiber().current->job;
  return job != nullptr && job->name() != nullptr ? job->name() : "";
}

std::uint64_t run_index() {
  const detail::Job* const job = detail::this_fiber().current->job;
  if (job != nullptr && job->access.run != 0) return job->access.run - 1;
  detail::abort_with(detail::Misuse::no_value,
                     {describe(job), " asks for this_job::run_index(), but is in no node of a graph. ",
                      "Ask in the node, and pass the answer on."});
}

void yield() {
  detail::checkpoint({"yields"});
  detail::yield(detail::this_fiber());
}

}  // namespace this_job
}  // namespace weft
