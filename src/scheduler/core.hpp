// The scheduler's state. A Lease is the way to it.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "platform/thread.hpp"
#include "scheduler/fiber_pool.hpp"
#include "scheduler/idle_threads.hpp"
#include "scheduler/run_queues.hpp"
#include "scheduler/settings.hpp"

namespace weft::detail {

/// What the scheduler needs from the layers above it.
struct Hooks {
  /// Says who waits for what.
  std::string (*describe_state)() = nullptr;
  /// Cancels the jobs that hang on unset promises, and if asked also ends the waits that do.
  void (*abandon_promises)(bool end_waits) = nullptr;
};

/// Shutdown goes through these in order.
enum class Phase {
  open,
  closed,   // No new work from outside.
  drained,  // Nothing at all is queued any more.
};

struct Core {
  Core(Config config, Hooks upper_layers);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  Slot& guest_slot() const { return queues.all_slots().front(); }
  std::span<Slot> worker_slots() const { return queues.all_slots().subspan(1, settings.worker_count); }
  std::span<Slot> external_slots() const { return queues.all_slots().subspan(1 + settings.worker_count); }

  /// Whether the threads that are busy leave a core over.
  bool has_idle_core() const { return idle.counts().total() > settings.threads_without_a_core(); }

  const Settings settings;
  const Hooks hooks;
  const platform::FloatModes float_modes = platform::FloatModes::current();
  Relaxed<Phase> phase{Phase::open};
  Atomic<bool> dismissed{false};  // Tells the workers to exit.

  /// Outlives the members below, which keep memory in it.
  struct HeapOwner {
    Heap& heap;
    ~HeapOwner() { heap.close(); }
  } const memory;

  BundlePool bundles;
  RunQueues queues;
  IdleThreads idle;
  FiberPool fibers;
  alignas(platform::false_sharing_range) WaitQueue background_turns;
  SpinLock searches_at_limit;  // See take_back.hpp.

  std::mutex workers_mutex;
  std::vector<platform::Thread> workers;
};

/// Facts about the living scheduler, for callers that should not take a slot just to learn them.
struct Outline {
  Relaxed<unsigned> workers;
  Relaxed<unsigned> slots;  // 0 if there is no scheduler.
  Relaxed<bool> checks_access;
};
inline constinit Outline outline;

/// Calls `visitor` if there is a scheduler, which lives until it returns. One visitor at a time; it takes no
/// slot.
void visit_core(FunctionRef<void(Core&)> visitor);

/// The life of the process's one scheduler.
void start_scheduler(Config config, Hooks hooks);
void shut_down_scheduler(Shutdown how);
void destroy_scheduler();

}  // namespace weft::detail
