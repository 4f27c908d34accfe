#include "scheduler/worker/work_loop.hpp"

#include <utility>

#include "scheduler/worker/background.hpp"
#include "scheduler/worker/find_work.hpp"
#include "scheduler/worker/searching.hpp"

namespace weft::detail {
namespace {

void return_to_pool(Fiber& fiber, Thread& thread, void*) {
  FiberPool& pool = thread.slot->registry.fibers;
  pool.put(*thread.slot, fiber);
  if (pool.is_at_limit()) pass_the_wake_on(*thread.slot);
}

WEFT_ALWAYS_INLINE Found take_up(Thread& thread, Found found) {
  if (found.work == nullptr || found.level != Level::background) give_up_permit(thread);
  if (found.work == nullptr) return found;
  stop_searching(thread);
  // Others may have gone to sleep because the last fiber was being kept for this job.
  if (thread.slot->registry.fibers.is_at_limit()) pass_the_wake_on(*thread.slot);
  return found;
}

// Credit may be all that keeps a waiter parked, which must not lose the thread to less urgent work.
WEFT_ALWAYS_INLINE bool may_hold_up_a_waiter(const Credit& credit, Slot& own, Level level) {
  if (credit.group == nullptr) return false;
  if (credit.amount != 0 && credit.group->lent != Priority::background) return true;
  return (own.registry.active_levels() & ~down_to(urgency_of(level))) != 0 &&
         own.queue(level).jobs.size() == 0;
}

// A loan may have raised the successor, or have brought the fiber here on terms that that does not meet.
WEFT_ALWAYS_INLINE bool may_go_on_to(const Work& successor, const Thread& thread, Level level) {
  const SchedulerStack& stack = *thread.stack;
  if ((stack.terms.levels & bit_of(level)) == 0 || stack.is_calling()) return false;
  if (!is_for_workers(level)) [[likely]] {
    return successor.group->lent >= urgency_of(level) && !owes_its_permit(thread);
  }
  return successor.group->lent == urgency_of(level) && !owes_its_permit(thread) &&
         (level != Level::background || thread.holds_permit || !keeps_background_apart());
}

// The successor of the last job comes first, unless something else has a better claim to the thread.
WEFT_ALWAYS_INLINE Found next_work(Fiber& self, Work* successor, Level level) {
  checkpoint();
  Thread& thread = *self.thread;
  Slot& own = *thread.slot;
  if (--thread.jobs_until_clock == 0) keep_time(thread);
  if (successor != nullptr) {
    const bool goes_on =
        may_go_on_to(*successor, thread, level) && !has_more_urgent_work(own, level) && !is_perturbed(own, 2);
    if (goes_on && (may_extend_streak(own, level) || thread.stack->terms.once)) [[likely]] {
      return {successor, level};
    }
    Work* const overdue = goes_on ? take_overdue(thread, level) : nullptr;
    if (goes_on && overdue == nullptr) return {successor, level};
    requeue(own, *successor, priority_of(level));
    if (overdue != nullptr) return {overdue, level};
  }

  if (may_hold_up_a_waiter(self.credit, own, level)) self.settle_credit();
  if (owes_its_permit(thread)) give_up_permit(thread);
  return take_up(thread, thread.stack->takes_more_work() ? find_work(thread, HasFiber::yes) : Found{});
}

// The common case of a park, when one job has just woken another: no fiber from the pool is needed.
Fiber* take_ready_neighbour(Thread& thread) {
  Slot& own = *thread.slot;
  Levels levels = own.registry.active_levels() & thread.stack->terms.levels & before(Level::background);
  if (levels == 0) return nullptr;
  const Level level = take_most_urgent(levels);
  auto& ready = own.queue(level).ready;
  if (ready.size() == 0 || !may_extend_streak(own, level) || is_perturbed(own, 2)) return nullptr;
  const std::lock_guard lock(ready);
  return static_cast<Fiber*>(ready.take_oldest());
}

}  // namespace

void run_work_loop(void* fiber) {
  Fiber& self = *static_cast<Fiber*>(fiber);
  self.thread->slot->registry.float_modes.apply();
  take_handover(*self.thread);

  for (Work* successor = nullptr;;) {
    const Found found =
        self.first.work != nullptr ? std::exchange(self.first, {}) : next_work(self, successor, self.level);
    self.settle_credit(found.work != nullptr ? found.work->group : nullptr);
    if (found.is_job()) {
      self.level = found.level;
      successor = execute(self, found);
    } else {
      // This fiber has nothing on its stack but the loop, so it waits in the pool to go on from here.
      Fiber& next = found.work != nullptr ? static_cast<Fiber&>(*found.work) : self.thread->stack->fiber;
      successor = nullptr;
      switch_fiber(self, next, {return_to_pool});
    }
  }
}

void go_to_work(Thread& thread) {
  Fiber* next = thread.slot->registry.fibers.take(*thread.slot);
  // With no fiber to start jobs on, the thread can still resume those that have one.
  if (next == nullptr) next = static_cast<Fiber*>(take_up(thread, find_work(thread, HasFiber::no)).work);
  thread.jobs_until_clock = 1;
  if (next != nullptr) switch_fiber(thread.stack->fiber, *next, {});
}

void visit_once(SchedulerStack& stack, Fiber& first) {
  for (Fiber* next = &first; next != nullptr; next = std::exchange(stack.unparked, nullptr))
    switch_fiber(stack.fiber, *next, {});
  note_quiet(stack.thread.slot->registry);
}

void leave_thread(Fiber& self, Handover handover) {
  Thread& thread = *self.thread;
  give_up_permit(thread);
  if (--thread.jobs_until_clock == 0) keep_time(thread);

  Fiber* next = nullptr;
  if (thread.stack->takes_more_work()) {
    next = take_ready_neighbour(thread);
    if (next == nullptr) next = thread.slot->registry.fibers.take(*thread.slot);
  }
  switch_fiber(self, next != nullptr ? *next : thread.stack->fiber, handover);
}

Fiber* find_stand_in(Thread& thread, Level first) {
  keep_time(thread);
  Fiber* const fresh = thread.slot->registry.fibers.take(*thread.slot);
  const Found found = find_oldest_work(thread, fresh != nullptr ? HasFiber::yes : HasFiber::no, first);
  if (found.work != nullptr) take_up(thread, found);
  if (found.is_job()) {
    fresh->first = found;
    return fresh;
  }
  if (fresh != nullptr) return_to_pool(*fresh, thread, nullptr);
  return static_cast<Fiber*>(found.work);
}

Fiber* try_start_on_a_fiber(Thread& thread, Found job) {
  FiberPool& pool = thread.slot->registry.fibers;
  Fiber* const fresh = pool.take(*thread.slot);
  if (fresh == nullptr) return nullptr;
  if (pool.is_short()) {  // The last fiber may be needed for a less urgent job.
    return_to_pool(*fresh, thread, nullptr);
    return nullptr;
  }
  keep_time(thread);
  fresh->first = job;
  return fresh;
}

}  // namespace weft::detail
