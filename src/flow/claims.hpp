// The life of a scheduled job's declarations: entered when it is scheduled, consulted when it starts, and
// closed when it finishes.
//
// Locks are taken in the order: resources, by their number; one claim's; a queue's.
#pragma once

#include <span>

#include "base/function_ref.hpp"
#include "flow/resource_state.hpp"
#include "scheduler/job.hpp"

namespace weft::detail {

/// Is given a job to wait for, which cannot finish during the call.
using OrderAfter = FunctionRef<void(Completion& earlier, const char* resource)>;

/// Passes what a ConflictTracker finds on to an OrderAfter.
struct JobFollower {
  void follow(const Ref<Claim>& earlier) const;
  Ref<Claim> join(std::span<const Ref<Claim>> earlier) const;

  const Claim* own;  // Null if it is only looking. It may then be told of a job twice.
  const char* resource;
  OrderAfter order_after;
};

/// Enters `job.claim`, and calls `order_after` for each job that it must wait for.
void enter_claim(Completion& job, OrderAfter order_after);

/// The same, but later jobs come after it only if `may_enter()` then agrees.
bool try_enter_claim(Completion& job, OrderAfter order_after, FunctionRef<bool()> may_enter);

/// Gives `job` the claim of a finished one, still entered, if no conflicting use has been entered since.
bool try_take_over_claim(Completion& job, const Ref<Claim>& claim);

/// Notes that the job has been cancelled, so that it will take along only those already behind it.
void note_cancel(Claim& claim);

/// What the earlier writers of the job's data mean for it.
Verdict consult_marks(Completion& job);

/// Marks what the job has spoiled, and calls `publish` under the claim's lock. So a later job either waits
/// for this one, or is scheduled after everyone can see that it has finished.
void retire_claim(Completion& job, const Verdict& verdict, bool ran, FunctionRef<void()> publish);

}  // namespace weft::detail
