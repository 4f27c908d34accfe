#pragma once

#include "base/function_ref.hpp"
#include "scheduler/hooks/wait_reason.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/wake/timers.hpp"

namespace weft::detail {

/// Hands the waiter to whoever will wake it. False if there turns out to be nothing to wait for. For a job it
/// runs on the next fiber; the job may go on as soon as the waiter is out, so it must not look back then.
using Enlist = FunctionRef<bool(Waiter&)>;

/// A wait in progress, on the stack of the fiber that waits.
struct Wait : Waiter {
  Wait(Fiber& waiting, const WaitReason& why, Enlist how)
      : fiber(waiting),
        context(*waiting.current.get()),
        reason(why),
        enlist(how),
        is_pinned(waiting.pins != 0) {}

  Fiber& fiber;
  JobContext& context;
  const WaitReason& reason;
  Enlist enlist;
  const bool is_pinned;      // For reports: the fiber's own count may change meanwhile.
  Thread* thread = nullptr;  // Set if the thread stays with the wait.
  Atomic<bool> over{false};  // For that thread.
  Timer timer;
};

}  // namespace weft::detail
