#include "scheduler/wait/wait.hpp"

#include <utility>

#include "base/report.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/latch.hpp"
#include "scheduler/wait/lender.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/background.hpp"
#include "scheduler/worker/idle.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "scheduler/worker/stall_watch.hpp"
#include "scheduler/worker/work_loop.hpp"

namespace weft::detail {
namespace {

using WaitKind = WaitReason::Kind;

bool enlist_with_timer(Wait& wait) {
  const Enlist enlist = wait.enlist;
  if (wait.timer.waiter == nullptr) return enlist(wait);
  return timers::start(wait.timer, [&] { return enlist(wait); });
}

void resume(Slot& own, Fiber& fiber) {
  own.stats.resumes += 1;
  make_ready(own, fiber);
}

WEFT_NOINLINE void wake_fiber(Waiter& waiter) {
  const EnterGuard guard(this_fiber_on_entry());
  Fiber& fiber = static_cast<Wait&>(waiter).fiber;
  tell_observer([&](Observer& observer) { observer.wakes(fiber); });
  resume(guard.slot_or_abort("wake a job"), fiber);
}

void wake_thread(Waiter& waiter) {
  auto& wait = static_cast<Wait&>(waiter);
  tell_observer([&](Observer& observer) { observer.wakes(wait.fiber); });
  Thread& thread = *wait.thread;  // Read first: the store may end the wait.
  wait.over = true;
  thread.unpark();
}

// Were the waiter enlisted before the switch, another thread could resume the fiber while this one was still
// on its stack.
void publish_park(Fiber& parked, Thread& thread, void* wait) {
  Slot& own = *thread.slot;
  own.stats.parks += 1;
  if (enlist_with_timer(*static_cast<Wait*>(wait))) return;
  if (thread.stack->terms.once) {
    own.stats.resumes += 1;
    thread.stack->unparked = &parked;
  } else {
    resume(own, parked);
  }
}

bool has_no_workers() { return outline.slots != 0 && outline.workers == 0; }

// Sleeps until the wait is over, or there is something to pump.
void block(Wait& wait, Deadline deadline, bool pumps) {
  constexpr Nanoseconds brief_spin = 2'000;
  Thread& thread = *wait.thread;
  const auto is_called = [&] { return wait.over || (pumps && thread.own_jobs != 0); };
  if (!is_simulated() && spin_until(brief_spin, is_called)) return;

  Doze doze(thread, true);
  while (!is_called()) {
    if (doze.until(deadline)) continue;
    deadline = never;  // If the claim fails, the winner is about to wake this thread.
    if (wait.claim(Waiter::Ending::timed_out)) wait.over = true;
  }
}

// The thread takes nothing less urgent than the wait needs, which could keep it long after that is over.
bool help(Wait& wait, bool pumps, WorkerWatch& watch) {
  const EnterGuard guard(wait.fiber, EnterGuard::Need::own_slot);
  if (guard.found_all_slots_taken() && has_no_workers() && !wait.thread->is_guest)
    guard.slot_or_abort("wait, with no workers to do the work");
  if (!guard || !wait.thread->attached) return false;

  Levels levels = levels_allowed_on(*wait.thread);
  if (!has_no_workers()) levels &= down_to(wait.reason.needs.value_or(urgency_of(wait.fiber.ready_level)));
  serve(*wait.thread, {&wait.over, levels, pumps}, watch);
  return true;
}

void wait_with_thread(Wait& wait, Deadline deadline) {
  Fiber& self = wait.fiber;
  Thread& thread = *self.thread;
  const bool is_free = self.pins == 0;
  const bool untimed = deadline == never;
  const bool helps = is_free && ((untimed && wait.reason.lets_thread_help()) || has_no_workers());
  const bool pumps =
      is_free && untimed && wait.reason.lets_thread_pump() && self.forks == 0 && !thread.pumping;

  wait.thread = &thread;
  wait.wake = wake_thread;
  if (!helps) wait.timer.deadline = never;
  if (!enlist_with_timer(wait)) return;

  for (WorkerWatch watch; !wait.over;) {
    if (pumps && thread.own_jobs != 0) {
      pump_next_queue(self, [&](std::size_t) { return !(wait.over && wait.reason.kind == WaitKind::queue); });
    } else if (!helps || !help(wait, pumps, watch)) {
      block(wait, deadline, pumps);
    }
  }
}

// A loan ends the wait, since lent work needs no permit.
void wait_for_permit(Fiber& self) {
  struct Request {
    WaitQueue& permits;
    Waiter* waiter = nullptr;  // Both are guarded by the queue's lock.
    bool is_excused = false;
  } request{self.thread->slot->registry.background_permits};
  const auto excuse = [](void* object, Lender& lender) {
    if (lender.priority() == Priority::background) return;
    auto& [permits, waiter, is_excused] = *static_cast<Request*>(object);
    QueueLock lock(permits);
    if (waiter != nullptr && waiter->previous == nullptr) return;
    is_excused = true;
    lock.release_if([&, own = waiter](const Waiter& each) { return &each == own; });
  };
  wait(self, {WaitKind::background_permit, &request, nullptr, {}, excuse}, [&](Waiter& waiter) {
    QueueLock lock(request.permits);
    request.waiter = &waiter;
    return !request.is_excused && permits::enlist(lock, waiter);
  });
  self.thread->holds_permit = !request.is_excused;
}

// A background job that blocks its thread gives up its permit, as one that parks does. But a loop whose
// bodies do not wait is a plain call, during which its caller may hold anything.
void wait_without_permit(Wait& blocked, Deadline deadline) {
  const WaitReason& reason = blocked.reason;
  if (reason.kind == WaitKind::loop && (static_cast<Latch*>(reason.object)->state & Latch::body_waited) == 0)
    return wait_with_thread(blocked, deadline);
  Fiber& self = blocked.fiber;
  return_permit(*self.thread);
  wait_with_thread(blocked, deadline);
  if (self.ready_level == Level::background) wait_for_permit(self);
}

WEFT_NOINLINE void warn_of_park(const Fiber& self, const WaitReason& reason) {
  warn(Misuse::park_under_guard,
       {describe(self.current->job), " parks inside ", named("NoParkGuard", self.no_park), ", for ",
        describe(reason),
        ", and may go on on another thread. Move the wait out of the guard, or use StayOnThread."});
}

/// Tells an observer that a fiber is off its thread.
class ReportedWait {
 public:
  ReportedWait(Fiber& fiber, const WaitReason& reason) : fiber_(fiber) {
    tell_observer([&](Observer& observer) { observer.waits(fiber, reason); });
  }
  ReportedWait(const ReportedWait&) = delete;
  ReportedWait& operator=(const ReportedWait&) = delete;
  ~ReportedWait() {
    tell_observer([&](Observer& observer) { observer.continues(fiber_); });
  }

 private:
  Fiber& fiber_;
};

/// Shows a wait to reports and lenders for as long as it lasts, and takes up the loans made before it.
class ListedWait {
 public:
  WEFT_ALWAYS_INLINE explicit ListedWait(Wait& wait) : fiber_(wait.fiber), outer_(fiber_.waiting.get()) {
    if (fiber_.no_park != nullptr && fiber_.pins == 0) [[unlikely]] {
      warn_of_park(fiber_, wait.reason);
    }
    if (wait.reason.kind != WaitKind::loop && wait.reason.kind != WaitKind::background_permit)
      release_callers(fiber_);
    fiber_.waiting_since = +stall_looks;
    if (wait.reason.kind == WaitKind::queue) fiber_.idle_wait = &wait;
    wait.context.taken_back = 0;
    Priority urgency = urgency_of(wait.context);
    // Twice only if a loan has come meanwhile, from a lender that may not have seen the wait.
    do {
      fiber_.ready_level = fiber_.pooled ? raised(fiber_.level, urgency) : level_of(urgency);
      fiber_.waiting.replace(&wait);
    } while (std::exchange(urgency, urgency_of(wait.context)) > urgency);
  }
  ListedWait(const ListedWait&) = delete;
  ListedWait& operator=(const ListedWait&) = delete;
  WEFT_ALWAYS_INLINE ~ListedWait() {
    const bool was_idle = fiber_.idle_wait == fiber_.waiting.get();
    fiber_.waiting.replace(outer_);
    if (was_idle) fiber_.idle_wait = nullptr;
  }

 private:
  Fiber& fiber_;
  Wait* outer_;
};

WEFT_ALWAYS_INLINE void carry_out(Wait& wait, Deadline deadline) {
  Fiber& self = wait.fiber;
  if (process_flags.forked && deadline == never) [[unlikely]] {
    abort_in_forked_child("wait for " + describe(wait.reason));
  }
  const ListedWait listed(wait);
  const ReportedWait reported(self, wait.reason);
  // A mutex lends once its waiter is queued, so that no holder can come in between.
  if (wait.reason.lend != nullptr && wait.reason.kind != WaitKind::mutex) {
    Lender lender(self, urgency_of(self.ready_level));
    wait.reason.lend(wait.reason.object, lender);
  }

  if (self.can_park()) [[likely]] {
    wait.wake = wake_fiber;
    leave_thread(self, {publish_park, &wait});
  } else if (self.thread->holds_permit) {
    wait_without_permit(wait, deadline);
  } else {
    wait_with_thread(wait, deadline);
  }
}

bool lend_thread_for_one_job(Fiber& self, bool in_turn) {
  const EnterGuard guard(self, EnterGuard::Need::own_slot);
  if (!guard) return false;
  Thread& thread = *self.thread;
  const Atomic<bool> wanted_back{true};
  SchedulerStack stack(thread, {.over = &wanted_back, .levels = levels_allowed_on(thread), .once = true});
  Fiber* const stand_in =
      find_stand_in(thread, static_cast<Level>(in_turn ? guard.slot().yields++ % level_count : 0));
  if (stand_in == nullptr) return false;

  release_callers(self);  // The stand-in may be one of them.
  const ReportedWait reported(self, {WaitKind::yield});
  visit_once(stack, *stand_in);
  return true;
}

}  // namespace

void wait(Fiber& self, const WaitReason& reason, Enlist enlist) {
  Wait untimed(self, reason, enlist);
  carry_out(untimed, never);
}

bool wait_until(Fiber& self, const WaitReason& reason, WaitQueue& queue, Deadline deadline, Enlist enlist) {
  if (deadline == never) {
    wait(self, reason, enlist);
    return true;
  }
  Wait timed(self, reason, enlist);
  const Job* const job = self.current->job;
  timed.timer = {&timed, deadline, job != nullptr && job->cancel == &queue ? job->origin : nullptr};
  carry_out(timed, deadline);
  if (!timers::stop(timed.timer, &queue)) return true;
  tell_observer([&](Observer& observer) { observer.slept_until(deadline); });
  return false;
}

void wait_on_address(Fiber& self, const WaitReason& reason, FunctionRef<bool()> must_wait) {
  wait(self, reason, [&](Waiter& waiter) {
    const EnterGuard guard(this_fiber());
    return guard && guard.slot().registry.parking_lot.enlist(reason.object, waiter, must_wait);
  });
}

// Each yield favours another level, so that a loop of them starves none.
void yield(Fiber& self) {
  Thread& thread = *self.thread;
  release_callers(self);
  if (self.pins != 0 || (!self.pooled && !lend_thread_for_one_job(self, true))) platform::yield_thread();
  if (!self.can_park()) return;

  const bool goes_back = !thread.stack->takes_more_work() || owes_its_permit(thread);
  // The job may be polling for work that is less urgent than the thread's own wait.
  const Levels levels = std::exchange(thread.stack->terms.levels, levels_allowed_on(thread));
  Fiber* const next = goes_back
                          ? &thread.stack->fiber
                          : find_stand_in(thread, static_cast<Level>(thread.slot->yields++ % level_count));
  thread.stack->terms.levels = levels;
  if (goes_back) give_up_permit(thread);
  if (next == nullptr) {
    if (thread.slot->registry.settings.threads_without_a_core() != 0) platform::yield_thread();
    return;
  }

  const WaitReason reason{WaitKind::yield};
  const auto never_enlisted = [](Waiter&) { return false; };
  Wait turn(self, reason, never_enlisted);
  const ListedWait listed(turn);
  const ReportedWait reported(self, reason);
  switch_fiber(self, *next, {[](Fiber& fiber, Thread& host, void*) { make_ready(*host.slot, fiber); }});
}

bool assist_one(Fiber& self) { return self.pins == 0 && lend_thread_for_one_job(self, false); }

void abort_waiting_for_itself(const Job& job) {
  abort_with(Misuse::wait_misuse,
             {describe(&job), " waits for itself: for its own handle, counter, scope or ",
              "graph, which cannot finish before it does. Wait from outside the job."});
}

}  // namespace weft::detail
