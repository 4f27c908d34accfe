// The one way to wait. A job parks; a plain thread helps, pumps or blocks, as the reason allows.
#pragma once

#include "scheduler/wait/wait_record.hpp"

namespace weft::detail {

/// Waits until the waiter that `enlist` hands out is woken.
void wait(Fiber& self, const WaitReason& reason, Enlist enlist);

/// The same, where `enlist` puts the waiter on `queue`. False if `deadline`, which may be `never`, came
/// first.
bool wait_until(Fiber& self, const WaitReason& reason, WaitQueue& queue, Deadline deadline, Enlist enlist);

/// Waits in the parking lot if `must_wait()`. It may return early.
void wait_on_address(Fiber& self, const WaitReason& reason, FunctionRef<bool()> must_wait);

/// As this_job::yield() and jobs::assist_one().
void yield(Fiber& self);
bool assist_one(Fiber& self);

[[noreturn]] void abort_waiting_for_itself(const Job& job);

/// Aborts if `group` cannot end before the caller's own job has.
inline void require_not_own_group(const Fiber& self, const JobGroup* group) {
  const Job* const job = self.current->job;
  if (job != nullptr && job->group == group) abort_waiting_for_itself(*job);
}

}  // namespace weft::detail
