// Putting work into the queues, and seeing to it that a thread comes for it.
#pragma once

#include "scheduler/core.hpp"
#include "scheduler/fiber.hpp"
#include "scheduler/lease.hpp"

namespace weft::detail {

/// Wakes sleepers for what the caller has just pushed to a band.
void wake_for(Slot& own, Priority band, unsigned jobs);

/// Wakes sleepers if there is work for them. For a thread that others may have been counting on: it has
/// stopped searching, or has held the background turn or the fiber that they lacked.
void pass_the_wake_on(Slot& own);

void announce_in_full(Slot& own, Priority band, unsigned jobs);

/// Must follow every push. In fine-grained work there is no fence to run, no band to activate and nobody to
/// wake.
WEFT_ALWAYS_INLINE void announce(Slot& own, Priority band, unsigned jobs = 1) {
  const Core& core = own.core;
  if (!own.fence.try_skip() || !core.queues.is_active(band) || core.idle.counts().sleeping() != 0)
    announce_in_full(own, band, jobs);
}

void push_job_to_full_lane(Slot& own, Work& job, Priority band);

/// For a job that the slot's ledger shows as begun.
WEFT_ALWAYS_INLINE void push_job(Slot& own, Work& job, Priority band) {
  if (own.jobs[band].deque.push(job)) [[likely]] {
    announce(own, band);
  } else {
    push_job_to_full_lane(own, job, band);
  }
}

/// The same for many at once, of which the idle workers are each dealt a share.
void push_burst(Slot& own, Chain<Work> jobs, std::size_t count, Priority band);

inline void push_ready(Slot& own, Fiber& fiber) {
  const Priority band = fiber.band;  // Read first: once pushed, the fiber may be running elsewhere.
  own.ready[band].push(fiber);
  announce(own, band);
}

/// Whether work that the caller has just entered in the ledger may go ahead, given that shutdown refuses it
/// from `phase` on. If not, the caller enters it as over and calls note_quiet().
WEFT_ALWAYS_INLINE bool is_accepted(const Fiber& submitter, const Core& core, Phase phase = Phase::closed) {
  if (submitter.frame->job != nullptr || submitter.pooled)
    return true;            // Shutdown is waiting for the caller.
  platform::light_fence();  // Pairs with the heavy one in advance_to().
  return core.phase < phase;
}

void refuse(Slot& own, std::size_t count);

/// Enters `count` jobs as begun, unless shutdown refuses them.
WEFT_ALWAYS_INLINE bool admit(const Fiber& submitter, Slot& own, std::size_t count = 1,
                              Phase phase = Phase::closed) {
  own.ledger.begun.add(count);
  if (is_accepted(submitter, own.core, phase)) [[likely]] {
    return true;
  }
  refuse(own, count);
  return false;
}

}  // namespace weft::detail
