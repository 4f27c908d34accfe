// The life of a scheduled job's declarations: entered when it is scheduled, consulted when it starts, and
// closed when it finishes.
//
// Locks are taken in the order: resources, by their number; one access set's; a queue's.
#pragma once

#include <span>

#include "base/function_ref.hpp"
#include "flow/data/resource_state.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/job.hpp"

namespace weft::detail {

/// Is given a job to wait for, which cannot finish during the call.
using OrderAfter = FunctionRef<void(Completion& earlier, const char* resource)>;

/// Passes what a ConflictTracker finds on to an OrderAfter.
struct JobFollower {
  void follow(const Ref<AccessSet>& earlier) const;
  Ref<AccessSet> join(std::span<const Ref<AccessSet>> earlier) const;

  const AccessSet* own;  // Null if it is only looking. It may then be told of a job twice.
  const ResourceState* resource;
  OrderAfter order_after;
};

/// Enters `job.access_set`, and calls `order_after` for each job that it must wait for.
void enter_access_set(Completion& job, OrderAfter order_after);

/// The same, but later jobs come after it only if `may_enter()` then agrees.
bool try_enter_access_set(Completion& job, OrderAfter order_after, FunctionRef<bool()> may_enter);

/// Gives `job` the access set of a finished one, still entered, if no conflicting use has been entered since.
bool try_take_over_access_set(Completion& job, const Ref<AccessSet>& access_set);

/// Notes that the job has been cancelled, so that it will take along only those already behind it.
void note_cancel(AccessSet& access_set);

/// What the earlier writers of the job's data mean for it.
JobResult consult_marks(Completion& job);

/// Marks what the job has spoiled, and calls `publish` under the access set's lock. So a later job either
/// waits for this one, or is scheduled after everyone can see that it has finished.
void retire_access_set(Completion& job, const JobResult& result, bool ran, FunctionRef<void()> publish);

/// For an observer.
DataUse data_use_of(const Use& use);

}  // namespace weft::detail
