// Getting a strand back into a queue.
#pragma once

#include "scheduler/fiber.hpp"
#include "weft/detail/strand.hpp"

namespace weft::detail {

inline Completion& job_of(const Strand& strand) {
  return *static_cast<Completion*>(const_cast<void*>(strand.group));
}

/// Queues it at the place of its innermost coroutine, and enters it in the ledger.
void queue_strand(Fiber& self, Strand& strand);

/// Takes one of the steps that wait. False if there is nothing to wait for. Otherwise the strand may already
/// be running on another thread.
bool suspend_strand(Fiber& self, Strand& strand);

}  // namespace weft::detail
