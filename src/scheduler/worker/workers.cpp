#include "scheduler/worker/workers.hpp"

#include <string>

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait_queue/permits.hpp"
#include "scheduler/worker/idle.hpp"

namespace weft::detail {
namespace {

void live_as_worker(Thread& thread, Slot& slot) {
  Registry& registry = slot.registry;
  thread.is_worker = true;
  occupy_slot(thread, slot);
  const EnterGuard guard(thread.own);
  if (registry.settings.on_worker_start) registry.settings.on_worker_start(slot.index());
  WorkerWatch unused;
  serve(thread, {&registry.dismissed, all_levels}, unused);
  if (registry.settings.on_worker_stop) registry.settings.on_worker_stop(slot.index());
  registry.idle.leave(slot.index());
  note_quiet(registry);
}

void run_worker(void* argument) {
  Slot& slot = *static_cast<Slot*>(argument);
  Thread& thread = *this_fiber().thread;
  if (!thread.simulated) platform::name_this_thread(("weft-" + std::to_string(slot.index())).c_str());
  live_as_worker(thread, slot);
  give_back_slot(thread);
  if (!thread.simulated) unregister_this_thread();
}

void go_on_with_fewer(Registry& registry, unsigned started) {
  outline.workers = started;
  // By default, background work leaves one worker free.
  while (!registry.settings.max_background && registry.background_permits.value() >= std::max(started, 2U))
    permits::try_take(registry.background_permits);
  warn(Misuse::out_of_memory,
       {"The OS refused to start a thread, so weft goes on with ", std::to_string(started), " of ",
        std::to_string(registry.settings.worker_count), " workers. Lower Config::workers."});
}

}  // namespace

void start_workers(Registry& registry) {
  if (Simulator* const simulator = hooks.simulator) {
    for (Slot& slot : registry.worker_slots()) simulator->start_worker(run_worker, &slot);
    return;
  }
  registry.workers = std::vector<platform::Thread>(registry.settings.worker_count);
  for (Slot& slot : registry.worker_slots()) {
    if (!registry.workers[slot.index()].start(run_worker, &slot, slot.index()))
      return go_on_with_fewer(registry, slot.index());
  }
}

void stop_workers(Registry& registry) {
  registry.dismissed = true;
  for (Slot& slot : registry.worker_slots()) {
    if (Thread* const thread = slot.thread) thread->unpark();
  }
  if (Simulator* const simulator = hooks.simulator) return simulator->join_workers();
  const std::lock_guard lock(registry.workers_mutex);
  for (platform::Thread& worker : registry.workers) worker.join();
}

}  // namespace weft::detail
