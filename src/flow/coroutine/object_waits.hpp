// A coroutine at an event, a mutex, a semaphore, a channel or a game clock. Its Edge joins the very queue
// that jobs and threads wait in.
#pragma once

#include "base/chain.hpp"
#include "flow/completion/edges.hpp"
#include "scheduler/hooks/observer.hpp"

namespace weft::detail {

/// These are called under the job's lock, which waking one of its coroutines would take. So they list who is
/// to be woken.
///
/// Queues the edge, unless its wait is over at once.
bool enlist_at_object(Edge& edge, Chain<Waiter>& woken);
/// Takes it out again, and lists it, unless its wait is over.
void withdraw_from_object(Edge& edge, Chain<Waiter>& woken);

/// Aborts if the stack awaits a mutex that it holds.
void require_not_held(const Fiber& self, const CoroutineStack& stack);

WaitReason reason_for(const ObjectWait& wait);

/// Tells what a coroutine has got, as it goes on.
void report_grant(Observer& observer, const ObjectWait& wait);

}  // namespace weft::detail
