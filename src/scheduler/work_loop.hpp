// Running jobs on pooled fibers, and moving a thread from one fiber to another.
#pragma once

#include "scheduler/thread.hpp"

namespace weft::detail {

/// What every pooled fiber runs. It calls jobs as plain functions, so only a job that parks costs a switch.
[[noreturn]] void run_work_loop(void* fiber);

inline void take_handover(Thread& thread) {
  const Handover handover = thread.handover;
  if (handover.step != nullptr) handover.step(*handover.previous, thread, handover.argument);
}

/// Moves the thread from `self` to `next`, which first takes the handover's step: `self` may be shown to
/// other threads only once this one has left its stack. Returns when `self` runs again, perhaps on another
/// thread.
WEFT_ALWAYS_INLINE void switch_fiber(Fiber& self, Fiber& next, Handover handover) {
  Thread& thread = *self.thread;
  thread.handover = {handover.step, handover.argument, &self};
  thread.fiber = &next;
  next.thread = &thread;
  next.slot = self.slot;
  self.context.switch_to(next.context);
  take_handover(*self.thread);
}

/// Gives the thread other work to do. The handover's step must see to it that `self` is made ready again.
void leave_thread(Fiber& self, Handover handover);

/// For a plain thread that is about to wait for a job, and may run it: starts that on a fiber, and returns
/// when it ends or parks. Queueing it would have an idle worker take it, and the caller's data with it. Under
/// a lease with a slot of the thread's own.
void start_on_this_thread(Fiber& self, Found job);

/// As this_job::yield() and jobs::assist_one().
void yield(Fiber& self);
bool assist_one(Fiber& self);

}  // namespace weft::detail
