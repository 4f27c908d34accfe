// Suspending a strand, and getting it back into a queue.
#pragma once

#include "base/inbox.hpp"
#include "scheduler/fiber.hpp"
#include "weft/detail/strand.hpp"

namespace weft::detail {

inline Completion& job_of(const Strand& strand) {
  return *static_cast<Completion*>(const_cast<void*>(strand.group));
}

/// Whether cancelling the job ends the coroutine at its present await.
inline bool is_cancellable(const Call& call) { return !call.is_shielded && call.shield == Shield::none; }

/// Queues it at the place of its innermost coroutine, and enters it in the ledger.
void queue_strand(Fiber& self, Strand& strand);

/// Takes one of the steps that wait. False if there is nothing to wait for. Otherwise the strand may already
/// be running on another thread.
bool suspend_strand(Fiber& self, Strand& strand);

/// The same for a cancelled strand, which waits for `work` whatever its step.
bool suspend_until_finished(Fiber& self, Strand& strand, Completion& work);

/// Ends the job's cancellable waits, and gives them for the caller to wake. Under the lock of its `edges`.
Chain<Waiter> interrupt_strands(Completion& job);

}  // namespace weft::detail
