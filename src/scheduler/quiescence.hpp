// Waiting for all work to end. The sums are taken only while somebody waits, and only by threads that have
// just run out of work.
#pragma once

#include <cstdint>

#include "base/function_ref.hpp"
#include "scheduler/fiber.hpp"

namespace weft::detail {

struct Core;

/// The sums of the ledgers. They never show less unfinished work than there was at some one moment.
struct Totals {
  std::uint64_t under_way = 0;  // Queued, running or parked.
  std::uint64_t held = 0;       // Waiting for a dependency.
  std::uint64_t progress = 0;   // Grows whenever either of those falls.

  bool is_quiet() const { return under_way == 0 && held == 0; }
};

Totals read_totals(const Core& core);

/// For a thread that has ended or released work, and may not be about to run more.
void note_quiet(const Core& core);

/// Waits for a moment when nothing is under way and `is_enough(any_held)`.
void wait_until_quiet(Fiber& self, FunctionRef<bool(bool any_held)> is_enough);

/// For a simulation that is abandoned: those who wait for quiet are never woken.
void forget_quiet_waiters();

void require_outside_jobs(const Fiber& self, const char* call);

}  // namespace weft::detail
