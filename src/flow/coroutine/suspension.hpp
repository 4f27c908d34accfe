// Suspending a stack of coroutines, and getting it back into a queue.
#pragma once

#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/fiber.hpp"
#include "weft/detail/coroutine_stack.hpp"

namespace weft::detail {

/// Whether cancelling the job ends the coroutine at its present await.
inline bool is_cancellable(const Call& call) { return !call.is_shielded && call.shield == Shield::none; }

/// Queues it at the place of its innermost coroutine.
void queue_stack(Fiber& self, CoroutineStack& stack);

/// Takes one of the steps that wait. False if there is nothing to wait for. Otherwise the stack may already
/// be running on another thread.
bool suspend_stack(Fiber& self, CoroutineStack& stack);

/// The same for a cancelled stack, which waits for `work` whatever its step.
bool suspend_until_finished(Fiber& self, CoroutineStack& stack, Completion& work);

/// Tells what the stack has waited for, as it goes on.
void report_resumption(Observer& observer, const CoroutineStack& stack);

}  // namespace weft::detail
