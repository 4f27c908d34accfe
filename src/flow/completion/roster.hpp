// The unset promises and the running coroutines, which shutdown has no other way to find.
//
// Each thread slot has lists and a lock of its own. Entering one gives a completion its `id`, which no other
// in the process ever has.
#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/job/fiber.hpp"
#include "weft/detail/coroutine_stack.hpp"

namespace weft::detail::roster {

void enter_promise(const Fiber& self, Completion& promise);
void leave_promise(Completion& promise);

void enter_coroutine(const Fiber& self, Launch& launch);
void leave_coroutine(Launch& launch);

/// The promises that something waits for, and the coroutines that no earlier call has given.
std::vector<Ref<Completion>> awaited_promises();
std::vector<Ref<Completion>> new_coroutines();

/// A coroutine that awaits anything but a promise could be in a cycle of waits. This dates its latest await.
void note_await_of_job(Completion& coroutine);

/// The coroutines for which that has been called.
std::vector<Ref<Completion>> coroutines_that_await_jobs();

/// A fingerprint of those that last began to more than so many looks of the stall watch ago. Allocates
/// nothing.
std::uint64_t fingerprint_old_awaits(unsigned looks);

/// The ids of all the coroutines, sorted.
std::vector<std::uint64_t> coroutine_ids();

/// Drops those that a simulation has made.
void forget_simulated();

}  // namespace weft::detail::roster
