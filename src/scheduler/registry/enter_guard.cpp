#include "scheduler/registry/enter_guard.hpp"

#include <mutex>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "base/spin_lock.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail {
namespace {

struct SlotTable {
  std::mutex mutex;  // Guards who has which external slot, and is held for the length of a guest's guard.
  Atomic<Registry*> registry{nullptr};
};

Slot* find_free_slot(Registry& registry) {
  for (Slot& slot : registry.external_slots()) {
    if (slot.thread.load() == nullptr) return &slot;
  }
  return nullptr;
}

}  // namespace

void occupy_slot(Thread& thread, Slot& slot) {
  if (!thread.simulated && !thread.overflow_stack) {
    thread.overflow_stack.emplace();
    thread.own_stack = platform::find_thread_stack();
  }
  if (slot.position >= slot.registry.slots_in_use) slot.registry.slots_in_use = slot.position + 1;
  thread.give_back_slot = give_back_slot;
  thread.slot = &slot;
  thread.own.slot = slot.index();
  thread.attached = true;
  slot.thread = &thread;
}

EnterGuard::State EnterGuard::attach(Thread& thread, Need need) {
  thread.entered = false;
  auto& table = immortal<SlotTable>();
  if (process_flags.forked || table.registry.load() == nullptr) return State::no_scheduler;

  std::unique_lock lock(table.mutex);
  Registry* const registry = table.registry;
  if (registry == nullptr) return State::no_scheduler;
  if (Slot* const slot = thread.is_guest ? nullptr : find_free_slot(*registry)) {
    occupy_slot(thread, *slot);
    thread.entered = true;
    return State::outermost;
  }
  if (need == Need::own_slot) return State::no_slot;
  thread.slot = &registry->guest_slot();
  thread.entered = true;
  lock.release();
  return State::guest;
}

void EnterGuard::leave_guest_slot() { immortal<SlotTable>().mutex.unlock(); }

void abort_in_forked_child(std::string_view action) {
  abort_with(
      Misuse::no_scheduler,
      {"Cannot ", action, ": this process was forked while a weft::Scheduler was alive, and has none of its ",
       "threads. It can run loops and joins, and exit. For more, fork before making the Scheduler."});
}

void EnterGuard::abort_for_lack_of_slot(State state, const char* action) {
  if (process_flags.forked) abort_in_forked_child(action);
  if (state == State::no_scheduler) {
    abort_with(Misuse::no_scheduler,
               {"Cannot ", action, ": no weft::Scheduler is alive. Construct one first."});
  }
  abort_with(Misuse::no_thread_slot,
             {"Cannot ", action, ": this thread needs a slot, and all are taken. Raise ",
              "Config::external_threads, or give slots back with ExternalThread."});
}

void give_back_slot(Thread& thread) {
  if (process_flags.forked) return;
  const std::lock_guard lock(immortal<SlotTable>().mutex);
  if (!thread.attached) return;
  thread.attached = false;
  thread.slot->thread = nullptr;
}

void admit_threads(Registry& registry) { immortal<SlotTable>().registry = &registry; }

void evict_threads(Registry& registry) {
  auto& table = immortal<SlotTable>();
  {
    const std::lock_guard lock(table.mutex);
    table.registry = nullptr;
    for (Slot& slot : registry.external_slots()) {
      if (Thread* const thread = slot.thread) thread->attached = false;
    }
  }
  platform::heavy_fence();  // Pairs with the light one in EnterGuard().
  for (Slot& slot : registry.external_slots()) {
    Thread* const thread = slot.thread;
    if (thread == nullptr) continue;
    thread->unpark();  // It may be helping while it waits on a lock that outlives the scheduler.
    for (Backoff backoff; thread->entered; backoff.pause()) checkpoint();
  }
}

}  // namespace weft::detail
