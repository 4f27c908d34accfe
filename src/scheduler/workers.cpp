#include "scheduler/workers.hpp"

#include <string>

#include "base/report.hpp"
#include "scheduler/core.hpp"
#include "scheduler/home.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/seam.hpp"

namespace weft::detail {
namespace {

void live_as_worker(Thread& thread, Slot& slot) {
  const Settings& settings = slot.core.settings;
  thread.is_worker = true;
  occupy_slot(thread, slot);
  const Lease lease(thread.own);
  if (settings.on_worker_start) settings.on_worker_start(slot.index());
  serve(thread, slot.core.dismissed, Pumping::no);
  if (settings.on_worker_stop) settings.on_worker_stop(slot.index());
}

void run_worker(void* argument) {
  Slot& slot = *static_cast<Slot*>(argument);
  Thread& thread = *this_fiber().thread;
  if (!thread.simulated) platform::name_this_thread(("weft-" + std::to_string(slot.index())).c_str());
  live_as_worker(thread, slot);
  give_back_slot(thread);
  if (!thread.simulated) unregister_this_thread();
}

}  // namespace

void start_workers(Core& core) {
  if (Simulator* const simulator = seam.simulator) {
    for (Slot& slot : core.worker_slots()) simulator->start_worker(run_worker, &slot);
    return;
  }
  core.workers = std::vector<platform::Thread>(core.settings.worker_count);
  for (Slot& slot : core.worker_slots()) {
    if (!core.workers[slot.index()].start(run_worker, &slot, slot.index())) {
      abort_with(Misuse::out_of_memory, {"The OS refused to start worker ", std::to_string(slot.index()),
                                         ". Lower Config::workers."});
    }
  }
}

void stop_workers(Core& core) {
  core.dismissed = true;
  for (Slot& slot : core.worker_slots()) {
    if (Thread* const thread = slot.thread) thread->unpark();
  }
  if (Simulator* const simulator = seam.simulator) {
    simulator->join_workers();
    return;
  }
  const std::lock_guard lock(core.workers_mutex);
  for (platform::Thread& worker : core.workers) worker.join();
}

}  // namespace weft::detail
