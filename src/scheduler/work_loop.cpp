#include "scheduler/work_loop.hpp"

#include <utility>

#include "scheduler/background.hpp"
#include "scheduler/find_work.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/quiescence.hpp"
#include "scheduler/wait.hpp"

namespace weft::detail {
namespace {

void return_to_pool(Fiber& fiber, Thread& thread, void*) {
  FiberPool& pool = thread.slot->core.fibers;
  pool.put(*thread.slot, fiber);
  if (pool.is_at_limit()) pass_the_wake_on(*thread.slot);
}

void requeue(Fiber& fiber, Thread& thread, void*) { push_ready(*thread.slot, fiber); }

void run_job(Fiber& self, Found found) {
  for (Work* job = found.work; job != nullptr;) {
    self.band = found.band;
    job = job->run(*job, self, found.band);
    Thread& thread = *self.thread;
    thread.slot->ledger.ended.add();
    if (job != nullptr &&
        (is_seam_in_use() || thread.home->runs_one_job() || should_step_aside(self, found.band))) {
      push_job(*thread.slot, *std::exchange(job, nullptr), found.band);
    }
  }
}

Found next_work(Thread& thread) {
  checkpoint();
  if (owes_its_turn(thread)) give_up_turn(thread);
  const Found found = thread.home->wants_thread_back() ? Found{} : find_work(thread, HasFiber::yes);
  if (found.work == nullptr || found.band != Priority::background) give_up_turn(thread);
  return found;
}

// The common case of a park, when one job has just woken another: no fiber from the pool is needed.
Fiber* take_ready_neighbour(Slot& own) {
  Bands active = own.core.queues.active_bands() & ~bit_of(Priority::background);
  if (active == 0 || is_seam_in_use()) return nullptr;
  own.fence_pace.note_take(own.fence);
  return static_cast<Fiber*>(own.ready[take_most_urgent(active)].take_from_deque());
}

// A fiber that is about to run some other work, if there is any.
Fiber* find_stand_in(Thread& thread, Found (*find)(Thread&, HasFiber)) {
  Fiber* const fresh = thread.slot->core.fibers.take(*thread.slot);
  const Found found = find(thread, fresh != nullptr ? HasFiber::yes : HasFiber::no);
  if (found.work != nullptr && found.band != Priority::background) give_up_turn(thread);
  if (found.is_job()) {
    fresh->first = found;
    return fresh;
  }
  if (fresh != nullptr) return_to_pool(*fresh, thread, nullptr);
  return static_cast<Fiber*>(found.work);
}

bool lend_thread_for_one_job(Fiber& self, Found (*find)(Thread&, HasFiber)) {
  const Lease lease(self, Lease::Need::own_slot);
  if (!lease) return false;
  Home home(*self.thread, nullptr, Pumping::no);
  Fiber* next = find_stand_in(*self.thread, find);
  if (next == nullptr) return false;
  const ReportedWait reported(self, {WaitReason::Kind::yield});
  for (; next != nullptr; next = std::exchange(home.unparked, nullptr)) switch_fiber(self, *next, {});
  note_quiet(lease.slot().core);
  return true;
}

}  // namespace

void run_work_loop(void* fiber) {
  Fiber& self = *static_cast<Fiber*>(fiber);
  self.thread->slot->core.float_modes.apply();
  take_handover(*self.thread);
  for (;;) {
    const Found found = self.first.work != nullptr ? std::exchange(self.first, {}) : next_work(*self.thread);
    if (found.is_job()) {
      run_job(self, found);
    } else {
      // This fiber has nothing on its stack but the loop, so it waits in the pool to go on from here.
      Fiber& next = found.work != nullptr ? static_cast<Fiber&>(*found.work) : self.thread->home->fiber;
      switch_fiber(self, next, {return_to_pool});
    }
  }
}

void leave_thread(Fiber& self, Handover handover) {
  Thread& thread = *self.thread;
  give_up_turn(thread);
  timers::fire_due();
  Fiber* next = nullptr;
  if (!thread.home->wants_thread_back()) {
    next = take_ready_neighbour(*thread.slot);
    if (next == nullptr) next = thread.slot->core.fibers.take(*thread.slot);
  }
  switch_fiber(self, next != nullptr ? *next : thread.home->fiber, handover);
}

void start_on_this_thread(Fiber& self, Found job) {
  Thread& thread = *self.thread;
  Slot& own = *thread.slot;
  Fiber* const fresh =
      !thread.searching && is_calm(thread, own.core, job.band) ? own.core.fibers.take(own) : nullptr;
  if (fresh == nullptr || own.core.fibers.is_at_limit()) {
    // The last fiber may be needed for a less urgent job.
    if (fresh != nullptr) return_to_pool(*fresh, thread, nullptr);
    return push_job(own, *job.work, job.band);
  }
  const Atomic<bool> wanted_back{true};
  const Home home(thread, &wanted_back, Pumping::no);
  fresh->first = job;
  switch_fiber(self, *fresh, {});
  note_quiet(own.core);
}

void yield(Fiber& self) {
  Thread& thread = *self.thread;
  if (self.pins != 0 || (!self.pooled && !lend_thread_for_one_job(self, find_work_fairly))) {
    platform::yield_thread();
  }
  if (!self.can_park()) return;

  const bool goes_home = thread.home->wants_thread_back() || owes_its_turn(thread);
  Fiber* const next = goes_home ? &thread.home->fiber : find_stand_in(thread, find_work_fairly);
  if (goes_home) give_up_turn(thread);
  if (next == nullptr) {
    if (thread.slot->core.settings.has_more_threads_than_cores()) platform::yield_thread();
    return;
  }
  const WaitReason reason{WaitReason::Kind::yield};
  warn_if_guarded(self, reason);
  const ReportedWait reported(self, reason);
  switch_fiber(self, *next, {requeue});
}

bool assist_one(Fiber& self) { return self.pins == 0 && lend_thread_for_one_job(self, find_work); }

}  // namespace weft::detail
