// The life of a scheduled job's declarations: entered when it is scheduled, consulted when it starts, and
// taken out when it finishes.
#pragma once

#include <mutex>

#include "base/function_ref.hpp"
#include "flow/resource_state.hpp"

namespace weft::detail {

/// Takes `claims_lock`, and sees to it that each resource knows of every unfinished job that has declared it.
[[nodiscard]] std::unique_lock<SpinLock> lock_resources();

/// False if no unfinished job has declared it. Needs no lock.
bool may_be_claimed(const ResourceState& resource);

/// Enters `job.claim`, and under the lock calls `order_after(earlier, resource)` for each job it must wait
/// for.
void enter_claim(Completion& job, FunctionRef<void(Completion& earlier, const char* resource)> order_after);

/// For a simulation that is abandoned. Its claims will never be retired.
void forget_simulated_claims();

/// Notes that the job has been cancelled, so that it will take along only those already behind it.
void note_cancel(Claim& claim);

/// What the earlier writers of the job's data mean for it.
Verdict consult_marks(Completion& job);

/// Marks what the job has spoiled, and calls `publish` under the same lock. So a later job either waits for
/// this one, or is scheduled after everyone can see that it has finished.
void retire_claim(Completion& job, const Verdict& verdict, bool ran, FunctionRef<void()> publish);

}  // namespace weft::detail
