// The permits that limit how many workers run background work at once. A thread holds one, not a job.
#pragma once

#include "scheduler/wait_queue/permits.hpp"
#include "scheduler/wake/wake.hpp"
#include "scheduler/worker/scheduler_stack.hpp"

namespace weft::detail {

/// With no workers, background work is just the least urgent.
inline bool keeps_background_apart() { return outline.workers != 0; }

/// All the levels that this thread may ever run.
inline Levels levels_allowed_on(const Thread& thread) {
  return thread.is_worker || !keeps_background_apart() ? all_levels : plain_thread_levels;
}

/// Whether the thread has a permit or, by the look of it, could get one. Inside jobs::assist_one() the permit
/// belongs to the caller, so the thread neither takes nor gives up one there.
inline bool could_get_permit(const Thread& thread) {
  if (thread.holds_permit || !keeps_background_apart()) return true;
  return !thread.stack->terms.once && thread.slot->registry.background_permits.value() > 0;
}

/// For a thread that could_get_permit().
inline bool take_permit(Thread& thread) {
  if (thread.holds_permit || !keeps_background_apart()) return true;
  thread.holds_permit = permits::try_take(thread.slot->registry.background_permits);
  return thread.holds_permit;
}

inline void return_permit(Thread& thread) {
  thread.holds_permit = false;
  permits::give(thread.slot->registry.background_permits, 1);
  pass_the_wake_on(*thread.slot);
}

/// A job that has blocked its thread, and now wants its permit back, goes before all other background work.
inline bool owes_its_permit(const Thread& thread) {
  return thread.holds_permit && has_waiters(thread.slot->registry.background_permits);
}

/// For a thread that goes on to anything but background work.
inline void give_up_permit(Thread& thread) {
  if (thread.holds_permit && !thread.stack->terms.once) [[unlikely]] {
    return_permit(thread);
  }
}

}  // namespace weft::detail
