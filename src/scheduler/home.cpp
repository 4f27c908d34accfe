#include "scheduler/home.hpp"

#include <algorithm>
#include <chrono>

#include "scheduler/background.hpp"
#include "scheduler/find_work.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/quiescence.hpp"
#include "scheduler/stall_watch.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/work_loop.hpp"

namespace weft::detail {
namespace {

bool has_reason_to_stir(Thread& thread) {
  timers::fire_due();
  return thread.home->is_calling() || sees_work(thread);
}

bool search(Thread& thread) {
  if (has_reason_to_stir(thread)) return true;
  Slot& slot = *thread.slot;
  slot.fence.stop_skipping();
  start_searching(thread);
  // With more threads than cores, a spinner must not keep one that has work off its core.
  const bool is_crowded = slot.core.settings.has_more_threads_than_cores();
  if (is_crowded && !slot.core.has_idle_core()) return false;
  const auto look = [&] {
    if (is_crowded) platform::yield_thread();
    return has_reason_to_stir(thread);
  };
  if (!spin_until(spin_limit(slot), look)) return false;
  slot.spin_budget.note_success();
  return true;
}

// If nothing else can notice a stall, this thread must: it waits itself, or is the last worker to lie down.
bool should_watch_for_stalls(const Thread& thread) {
  const Core& core = thread.slot->core;
  if (!thread.is_worker) return true;
  const auto is_asleep = [&](const Slot& worker) { return core.idle.is_asleep(worker.position); };
  return core.idle.counts().sleeping() >= core.settings.worker_count &&
         std::ranges::all_of(core.worker_slots(), is_asleep) && !read_totals(core).is_quiet();
}

void sleep_until_roused(Thread& thread) {
  Slot& slot = *thread.slot;
  const timers::Watch watch(thread);
  Doze doze(thread, should_watch_for_stalls(thread));
  const Stopwatch stopwatch;
  tell_listener([&](Listener& listener) { listener.fell_asleep(slot.index()); });
  while (slot.core.idle.is_asleep(slot.position) && !thread.home->is_calling() &&
         doze.until(watch.deadline())) {
  }
  tell_listener([&](Listener& listener) { listener.woke_up(slot.index()); });
  slot.spin_budget.note_sleep(stopwatch.elapsed());
}

void sleep(Thread& thread) {
  Slot& slot = *thread.slot;
  slot.core.idle.fall_asleep(slot.position);
  slot.core.queues.synchronise(slot);
  if (!sees_work(thread)) sleep_until_roused(thread);
  slot.core.idle.rouse(slot.position);
}

void go_to_work(Thread& thread) {
  Slot& slot = *thread.slot;
  Fiber* next = slot.core.fibers.take(slot);
  // With no fiber to start jobs on, the thread can still resume those that have one.
  if (next == nullptr) next = static_cast<Fiber*>(find_work(thread, HasFiber::no).work);
  if (next == nullptr) return;
  switch_fiber(thread.home->fiber, *next, {});
  note_quiet(slot.core);
}

}  // namespace

float spin_limit(const Slot& slot) {
  if (is_simulated()) return 0;
  const auto& fixed = slot.core.settings.spin;
  return fixed ? std::chrono::duration<float, std::nano>(*fixed).count() : slot.spin_budget.limit();
}

void start_searching(Thread& thread) {
  if (thread.searching) return;
  thread.searching = true;
  thread.slot->idle = true;
  thread.slot->core.idle.start_searching();
}

void stop_searching(Thread& thread) {
  if (!thread.searching) return;
  thread.searching = false;
  thread.slot->idle = false;
  Core& core = thread.slot->core;
  const IdleCounts left = core.idle.stop_searching();
  // Those who are still searching may be plain threads, which cannot be left to see to background work.
  const bool has_background = (core.queues.active_bands() & bit_of(Priority::background)) != 0;
  if (left.needs_wake() || (has_background && left.sleeping() > 0)) pass_the_wake_on(*thread.slot);
}

void serve(Thread& thread, const Atomic<bool>& over, Pumping pumping) {
  const Home home(thread, &over, pumping);
  while (!home.is_calling()) {
    if (!search(thread)) {
      sleep(thread);
    } else if (!home.is_calling()) {
      go_to_work(thread);
    }
    checkpoint();
  }
  stop_searching(thread);
}

}  // namespace weft::detail
