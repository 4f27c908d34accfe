// What users can ask about threads and their slots.
#include "base/report.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait/guest.hpp"
#include "weft/per_thread.hpp"
#include "weft/scheduler.hpp"

namespace weft {

unsigned worker_count() { return detail::outline.workers; }

unsigned slot_count() { return detail::outline.slots; }

WEFT_NOINLINE unsigned thread_slot() {
  if (detail::process_flags.forked) return detail::this_fiber().slot;
  detail::Fiber& self = detail::this_fiber_on_entry();
  detail::admit_guest(self);
  const detail::EnterGuard guard(self, detail::EnterGuard::Need::own_slot);
  return guard.slot_or_abort("tell this thread's slot").index();
}

bool is_worker_thread() { return detail::this_fiber().thread->is_worker; }

ExternalThread::ExternalThread() : took_slot_(!detail::this_fiber().thread->attached) {
  const detail::EnterGuard guard(detail::this_fiber(), detail::EnterGuard::Need::own_slot);
  if (!guard.found_all_slots_taken()) guard.slot_or_abort("register a thread");
}

ExternalThread::~ExternalThread() {
  if (took_slot_) detail::give_back_slot(*detail::this_fiber().thread);
}

unsigned detail::slot_count_or_abort() {
  if (process_flags.forked) return outline.slots;
  const EnterGuard guard(this_fiber());
  guard.slot_or_abort("make a PerThread");
  return outline.slots;
}

unsigned detail::thread_slot_below(unsigned size) {
  const unsigned slot = thread_slot();
  if (slot >= size) {
    abort_with(Misuse::no_thread_slot, {"This PerThread was made under a Scheduler with fewer workers and ",
                                        "external_threads than the present one. Make it again."});
  }
  return slot;
}

}  // namespace weft
