#include "scheduler/wait.hpp"

#include <atomic>

#include "base/report.hpp"
#include "scheduler/background.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/stall_watch.hpp"
#include "scheduler/work_loop.hpp"

namespace weft::detail {
namespace {

constinit Atomic<bool> waits_are_frozen{false};

bool enlist_with_timer(Wait& wait) {
  const Enlist enlist = wait.enlist;
  if (wait.timer.waiter == nullptr) return enlist(wait);
  return timers::start(wait.timer, [&] { return enlist(wait); });
}

void make_ready(Slot& own, Fiber& fiber) {
  own.stats.resumes += 1;
  push_ready(own, fiber);
}

WEFT_NOINLINE void wake_fiber(Waiter& waiter) {
  const Lease lease(this_fiber_on_entry());
  Fiber& fiber = static_cast<Wait&>(waiter).fiber;
  tell_listener([&](Listener& listener) { listener.wakes(fiber); });
  make_ready(lease.slot(), fiber);
}

void wake_thread(Waiter& waiter) {
  auto& wait = static_cast<Wait&>(waiter);
  tell_listener([&](Listener& listener) { listener.wakes(wait.fiber); });
  Thread& thread = *wait.thread;  // Read first: the store may end the wait.
  wait.over = true;
  thread.unpark();
}

void publish_park(Fiber& parked, Thread& thread, void* wait) {
  Slot& own = *thread.slot;
  own.stats.parks += 1;
  if (enlist_with_timer(*static_cast<Wait*>(wait))) return;
  if (thread.home->runs_one_job()) {
    own.stats.resumes += 1;
    thread.home->unparked = &parked;
  } else {
    make_ready(own, parked);
  }
}

bool has_no_workers() { return outline.slots != 0 && outline.workers == 0; }

// Sleeps until the wait is over, or there is something to pump.
void block(Wait& wait, Deadline deadline, Pumping pumping) {
  constexpr Nanoseconds brief_spin = 2'000;
  Thread& thread = *wait.thread;
  const auto is_called = [&] { return wait.over || (pumping == Pumping::yes && thread.own_jobs != 0); };
  if (!is_simulated() && spin_until(brief_spin, is_called)) return;

  Doze doze(thread, true);
  while (!is_called()) {
    if (doze.until(deadline)) continue;
    deadline = never;  // If the claim fails, the winner is about to wake this thread.
    if (wait.claim(Waiter::Ending::timed_out)) wait.over = true;
  }
}

bool help(Wait& wait, Pumping pumping) {
  const Lease lease(wait.fiber, Lease::Need::own_slot);
  if (lease.found_all_slots_taken() && has_no_workers())
    lease.slot_or_abort("wait, with no workers to do the work");
  if (!lease || !wait.thread->attached) return false;
  serve(*wait.thread, wait.over, pumping);
  return true;
}

void wait_with_thread(Wait& wait, Deadline deadline) {
  Fiber& self = wait.fiber;
  Thread& thread = *self.thread;
  const bool is_free = self.pins == 0;
  const bool untimed = deadline == never;
  const bool helps = is_free && ((untimed && wait.reason.lets_thread_help()) || has_no_workers());
  const auto pumping =
      Pumping{is_free && untimed && wait.reason.lets_thread_pump() && self.forks == 0 && !thread.pumping};

  wait.thread = &thread;
  wait.wake = wake_thread;
  if (!helps) wait.timer.deadline = never;
  if (!enlist_with_timer(wait)) return;
  while (!wait.over) {
    if (pumping == Pumping::yes && thread.own_jobs != 0) {
      pump_next_queue(self);
    } else if (!helps || !help(wait, pumping)) {
      block(wait, deadline, pumping);
    }
  }
}

// A background job that blocks its thread gives up its turn, as one that parks does.
void wait_without_turn(Wait& blocked, Deadline deadline) {
  return_turn(*blocked.fiber.thread);
  wait_with_thread(blocked, deadline);
  wait_for_turn(blocked.fiber);
}

/// Shows a wait to reports for as long as it lasts.
class Listed {
 public:
  // Relaxed: only this fiber writes it. Release: carries the Wait to whoever has frozen it.
  explicit Listed(Wait& wait) : fiber_(wait.fiber), outer_(fiber_.waiting.load(std::memory_order_relaxed)) {
    fiber_.waiting.store(&wait, std::memory_order_release);
  }
  Listed(const Listed&) = delete;
  Listed& operator=(const Listed&) = delete;

  ~Listed() {
    // Release: as above. The light fence pairs with the heavy one in FrozenWaits().
    fiber_.waiting.store(outer_, std::memory_order_release);
    platform::light_fence();
    for (Backoff backoff; waits_are_frozen;) backoff.pause();
  }

 private:
  Fiber& fiber_;
  Wait* outer_;
};

WEFT_ALWAYS_INLINE void carry_out(Wait& wait, Deadline deadline) {
  Fiber& self = wait.fiber;
  if (self.no_park != nullptr) [[unlikely]] {
    warn_if_guarded(self, wait.reason);
  }
  const ReportedWait reported(self, wait.reason);
  const Listed listed(wait);
  if (self.can_park()) [[likely]] {
    wait.wake = wake_fiber;
    leave_thread(self, {publish_park, &wait});
  } else if (self.thread->holds_turn) {
    wait_without_turn(wait, deadline);
  } else {
    wait_with_thread(wait, deadline);
  }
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
  const Job* const job = self.frame->job;
  timed.timer = {&timed, deadline, job != nullptr && job->cancel == &queue};
  carry_out(timed, deadline);
  return !timers::stop(timed.timer, &queue);
}

void wait_for_turn(Fiber& self) {
  WaitQueue& turns = self.thread->slot->core.background_turns;
  wait(self, {WaitReason::Kind::background_turn, &turns},
       [&](Waiter& waiter) { return permits::enlist(turns, waiter); });
  self.thread->holds_turn = true;
}

BorrowedTurn::BorrowedTurn(Fiber& self)
    : self_(self), own_band_(self.band), had_turn_(self.thread->holds_turn) {
  if (!had_turn_) wait_for_turn(self);
  self.band = Priority::background;
}

BorrowedTurn::~BorrowedTurn() {
  self_.band = own_band_;
  if (!had_turn_) return_turn(*self_.thread);
}

void require_not_own_group(const Fiber& self, const void* object) {
  const Job* const job = self.frame->job;
  if (job == nullptr || job->group != object) return;
  abort_with(Misuse::wait_misuse, {describe(job), " waits for itself: for its own handle, counter, scope or ",
                                   "graph, which cannot finish before it does. Wait from outside the job."});
}

void warn_if_guarded(const Fiber& self, const WaitReason& reason) {
  if (self.no_park == nullptr || self.pins != 0) return;
  warn(Misuse::park_under_guard,
       {describe(self.frame->job), " parks inside ", named("NoParkGuard", self.no_park), ", for ",
        describe(reason),
        ", and may go on on another thread. Move the wait out of the guard, or use StayOnThread."});
}

FrozenWaits::FrozenWaits() {
  waits_are_frozen = true;
  platform::heavy_fence();
}

FrozenWaits::~FrozenWaits() { waits_are_frozen = false; }

}  // namespace weft::detail
