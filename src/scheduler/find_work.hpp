// Choosing what a thread runs next.
#pragma once

#include "scheduler/home.hpp"
#include "scheduler/seam.hpp"
#include "scheduler/submit.hpp"
#include "scheduler/timers.hpp"

namespace weft::detail {

/// Whether the caller already has a fiber on which to start a job.
enum class HasFiber : bool { no, yes };

/// Whether a thread at home would find work. It takes nothing.
bool sees_work(const Thread& thread);

/// The most urgent work that the thread may run: within a band its own before others', and ready fibers
/// before new jobs. If that is background work, the thread has a turn.
Found find_work(Thread& thread, HasFiber has_fiber);

/// The same, but each call favours another kind of work, so that a loop of yields starves none.
Found find_work_fairly(Thread& thread, HasFiber has_fiber);

/// A job of this band from anywhere, with no delay.
Work* take_any_job(Thread& thread, Priority band);

/// For take_own_job(), when the deque is empty.
Work* refill_and_take_own_job(Slot& own, Priority band);

/// The thread's own newest job of this band.
WEFT_ALWAYS_INLINE Work* take_own_job(Slot& own, Priority band) {
  Work* const job = own.jobs[band].deque.pop(own.fence);
  if (job == nullptr) [[unlikely]] {
    return refill_and_take_own_job(own, band);
  }
  own.fence_pace.note_take(own.fence);
  return job;
}

/// Whether a plain thread is wanted back at its home. If not, it is no longer marked as `was_unparked`.
bool is_called_home(Thread& thread);

/// Whether nothing is going on that a thread which goes from job to job in `band` would have to look into.
WEFT_ALWAYS_INLINE bool is_calm(Thread& thread, const Core& core, Priority band,
                                Alert handled = Alert::none) {
  if (((core.queues.active_bands() & more_urgent_than(band)) | alerts.all_but(handled)) != 0) return false;
  // Relaxed: is_called_home() loads it again.
  return !thread.was_unparked.load(std::memory_order_relaxed) || !is_called_home(thread);
}

bool has_reason_to_step_aside(const Fiber& fiber, Priority band);

/// Whether a fiber that has more work of `band` to hand should leave it in the queues, and free its thread
/// for something that matters more. It fires due timers, as any return to the work loop would.
WEFT_ALWAYS_INLINE bool should_step_aside(const Fiber& fiber, Priority band) {
  return !is_calm(*fiber.thread, fiber.thread->slot->core, band) && has_reason_to_step_aside(fiber, band);
}

/// Whether a driver wants the scheduler to depart from its habits here. Those keep few jobs parked, so it is
/// not asked when fibers are short.
inline bool is_perturbed(const Core& core, unsigned odds) {
  constexpr std::size_t plenty_of_fibers = 4;
  constexpr unsigned simulated_fibers = 256;  // A simulation makes its fibers only as it needs them.
  if (seam.driver.load() == nullptr) return false;
  const bool has_fibers = core.fibers.shared_count() >= plenty_of_fibers ||
                          (is_simulated() && core.fibers.size() < simulated_fibers);
  return has_fibers && choose(odds) == odds - 1;
}

}  // namespace weft::detail
