// Running jobs on pooled fibers, and moving a thread from one fiber to another.
#pragma once

#include "scheduler/registry/slot.hpp"

namespace weft::detail {

/// Runs work that spawn() has counted. Gives its successor, if it has one, which takes over the count.
WEFT_ALWAYS_INLINE Work* execute(Fiber& self, Found found) {
  Work* const successor = found.work->run(*found.work, self, priority_of(found.level));
  if (successor == nullptr) self.thread->slot->counters.leave(Stage::under_way);
  return successor;
}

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

/// For a thread on its scheduler stack. Returns when it has run out of work, or is wanted back.
void go_to_work(Thread& thread);

/// For a thread whose scheduler stack is for `once`: runs a fiber until it ends or parks.
void visit_once(SchedulerStack& stack, Fiber& first);

/// Gives the thread other work to do. The handover's step must see to it that `self` is made ready again.
void leave_thread(Fiber& self, Handover handover);

/// A fiber that is about to run the oldest work, from level `first` on; or null if there is none.
Fiber* find_stand_in(Thread& thread, Level first);

/// A free fiber that is about to run `job`; or null, if fibers are short.
Fiber* try_start_on_a_fiber(Thread& thread, Found job);

}  // namespace weft::detail
