#include "scheduler/lease.hpp"

#include <mutex>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "base/spin_lock.hpp"
#include "scheduler/core.hpp"
#include "scheduler/seam.hpp"

namespace weft::detail {
namespace {

struct Doorway {
  std::mutex mutex;  // Guards who has which external slot, and is held for the length of a guest's lease.
  Atomic<Core*> core{nullptr};
};

Slot* find_free_slot(Core& core) {
  for (Slot& slot : core.external_slots()) {
    if (slot.thread.load() == nullptr) return &slot;
  }
  return nullptr;
}

}  // namespace

void occupy_slot(Thread& thread, Slot& slot) {
  if (!thread.simulated && !thread.overflow_stack) {
    thread.overflow_stack.emplace();
    thread.stack = platform::find_thread_stack();
  }
  thread.slot = &slot;
  thread.own.slot = slot.index();
  thread.attached = true;
  slot.thread = &thread;
}

Lease::State Lease::attach(Thread& thread, Need need) {
  thread.leased = false;
  auto& doorway = immortal<Doorway>();
  if (doorway.core.load() == nullptr) return State::no_scheduler;

  std::unique_lock lock(doorway.mutex);
  Core* const core = doorway.core;
  if (core == nullptr) return State::no_scheduler;
  if (Slot* const slot = find_free_slot(*core)) {
    core->queues.start_using(*slot);
    occupy_slot(thread, *slot);
    thread.leased = true;
    return State::outermost;
  }
  if (need == Need::own_slot) return State::no_slot;
  thread.slot = &core->guest_slot();
  thread.leased = true;
  lock.release();
  return State::guest;
}

void Lease::leave_guest_slot() { immortal<Doorway>().mutex.unlock(); }

void Lease::abort_for_lack_of_slot(State state, const char* action) {
  if (state == State::no_scheduler) {
    abort_with(Misuse::no_scheduler,
               {"Cannot ", action, ": no weft::Scheduler is alive. Construct one first."});
  }
  abort_with(Misuse::no_thread_slot,
             {"Cannot ", action, ": this thread needs a slot, and all are taken. Raise ",
              "Config::external_threads, or give slots back with ExternalThread."});
}

void give_back_slot(Thread& thread) {
  const std::lock_guard lock(immortal<Doorway>().mutex);
  if (!thread.attached) return;
  thread.attached = false;
  thread.slot->fence.stop_skipping();
  thread.slot->thread = nullptr;
}

void admit_threads(Core& core) { immortal<Doorway>().core = &core; }

void evict_threads(Core& core) {
  auto& doorway = immortal<Doorway>();
  {
    const std::lock_guard lock(doorway.mutex);
    doorway.core = nullptr;
    for (Slot& slot : core.external_slots()) {
      if (Thread* const thread = slot.thread) thread->attached = false;
    }
  }
  platform::heavy_fence();  // Pairs with the light one in Lease().
  for (Slot& slot : core.external_slots()) {
    Thread* const thread = slot.thread;
    if (thread == nullptr) continue;
    thread->unpark();  // It may be helping while it waits on a lock that outlives the scheduler.
    for (Backoff backoff; thread->leased; backoff.pause()) checkpoint();
  }
}

}  // namespace weft::detail
