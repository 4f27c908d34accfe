// Choosing what a thread runs next.
#pragma once

#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/scheduler_stack.hpp"

namespace weft::detail {

/// Whether the caller already has a fiber on which to start a job.
enum class HasFiber : bool { no, yes };

/// The most urgent work that the thread may run: within a level its own before others', and ready fibers
/// before new jobs. If that is background work, the thread has a permit. It may overlook other threads' work.
Found find_work(Thread& thread, HasFiber has_fiber);

/// The same, but it overlooks nothing, and takes the queues in turn and the oldest of each.
Found find_oldest_work(Thread& thread, HasFiber has_fiber, Level first = Level::lent_high);

/// Whether a thread on its scheduler stack would find work. The first looks in a few queues, and the second
/// in all. They take nothing, but point find_work() to the place.
bool probe_for_work(Thread& thread);
bool sees_work(Thread& thread);

/// Whether another thread has posted a fork to this one. It costs no cache miss until then.
bool has_a_post(const Thread& thread);

/// A thread takes its newest work, which is warm. So that none starves, after so many it takes the oldest.
inline constexpr unsigned longest_streak = 61;

inline bool is_streak_over(const Slot& own, Level level) {
  return own.streaks[static_cast<unsigned>(level)] >= longest_streak;
}

/// Counts one more piece of new work. False once it is the turn of the oldest.
inline bool may_extend_streak(Slot& own, Level level) {
  return ++own.streaks[static_cast<unsigned>(level)] < longest_streak;
}

/// Ends a streak, and gives the oldest work of the next queue in turn, if there is any.
Work* take_overdue(Thread& thread, Level level);

/// Reads the clock, and does what is due.
void keep_time(Thread& thread);

bool finds_more_urgent_work(Slot& own, Level level);

WEFT_ALWAYS_INLINE bool has_more_urgent_work(Slot& own, Level level) {
  return (own.registry.active_levels() & before(level)) != 0 && finds_more_urgent_work(own, level);
}

/// For a fiber between two jobs or pieces, which has more of `level` to hand: whether it should leave that in
/// the queues, and free its thread for something that matters more.
WEFT_ALWAYS_INLINE bool should_step_aside(const Fiber& fiber, Level level) {
  Thread& thread = *fiber.thread;
  if (--thread.jobs_until_clock == 0) [[unlikely]] {
    keep_time(thread);
  }
  if (thread.stack->is_calling() && !thread.stack->terms.once) return true;
  return has_more_urgent_work(*thread.slot, level);
}

bool has_plenty_of_fibers(const Registry& registry);

/// Whether a driver wants the scheduler to depart from its habits here. Those keep few jobs parked, so it is
/// not asked when fibers are short.
WEFT_ALWAYS_INLINE bool is_perturbed(const Slot& own, unsigned odds) {
  return hooks.driver.load() != nullptr && has_plenty_of_fibers(own.registry) && choose(odds) == odds - 1;
}

}  // namespace weft::detail
