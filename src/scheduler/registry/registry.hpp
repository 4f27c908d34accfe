// The scheduler's state. An EnterGuard is the way to it.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "platform/thread.hpp"
#include "scheduler/registry/fiber_pool.hpp"
#include "scheduler/registry/idle_threads.hpp"
#include "scheduler/registry/settings.hpp"
#include "scheduler/wait_queue/parking_lot.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail {

class Lender;
class OwnQueue;

/// What the scheduler needs from the layers above it.
struct UpperLayers {
  /// Says who waits for what.
  std::string (*describe_state)() = nullptr;
  /// Says which cycles of waits there are. Empty if there is none. Unless `some_wait_is_old`, it stops no
  /// job before it has found that coroutines await each other.
  std::string (*describe_deadlocks)(bool some_wait_is_old) = nullptr;
  /// Cancels the jobs that hang on unset promises, and if asked also ends the waits that do.
  void (*abandon_promises)(bool end_waits) = nullptr;
  /// Frees what it keeps of finished jobs, ahead of a trim.
  void (*forget_finished_work)() = nullptr;
  /// Lends to a coroutine's job, until that has let go of a mutex.
  void (*lend_for_mutex)(Counted& job, Lender& lender) = nullptr;
};

/// Shutdown goes through these in order.
enum class Phase {
  open,
  closed,   // No new work from outside.
  drained,  // Nothing at all is queued any more.
};

/// Facts about the living scheduler, for callers that should not take a slot just to learn them.
struct alignas(platform::false_sharing_range) Outline {
  Relaxed<unsigned> workers;  // Those that the OS has granted.
  Relaxed<unsigned> slots;    // 0 if there is no scheduler.
  Relaxed<bool> checks_access;
};

inline constinit Outline outline;

struct Registry {
  Registry(Config config, UpperLayers upper, FiberPool::Entry work_loop);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  /// The slots that a thread has ever had. No search goes beyond them.
  std::span<Slot> slots() const { return all_slots.first(slots_in_use.load()); }
  Slot& guest_slot() const { return all_slots.front(); }
  std::span<Slot> worker_slots() const { return all_slots.subspan(1, settings.worker_count); }
  std::span<Slot> external_slots() const { return all_slots.subspan(1 + settings.worker_count); }

  /// Relaxed: fences order it where it matters.
  Levels active_levels() const { return active.load(std::memory_order_relaxed); }

  /// How much is queued at these levels, up to `enough`.
  unsigned count_work(Levels levels, unsigned enough, bool has_fiber = true) const;
  bool has_work(Levels levels, bool has_fiber = true) const { return count_work(levels, 1, has_fiber) != 0; }

  const Settings settings;
  const UpperLayers upper_layers;
  const platform::FloatModes float_modes = platform::FloatModes::current();

  /// Outlives the members below, which keep memory in it.
  struct HeapOwner {
    Heap& heap;
    ~HeapOwner() { heap.close(); }
  } const memory;

  // These seldom change, so reading them costs a cached load.
  const std::span<Slot> all_slots;
  Atomic<unsigned> slots_in_use;
  Atomic<Levels> active{bit_of(Level::normal)};  // The levels that may hold work.
  Atomic<unsigned> loans{0};                     // Grows when a priority is lent.
  Atomic<unsigned> blocked_callers{0};           // Of loops and joins.
  Relaxed<Phase> phase{Phase::open};
  Atomic<bool> dismissed{false};  // Tells the workers to exit.

  IdleThreads idle;
  FiberPool fibers;
  alignas(platform::false_sharing_range) WaitQueue background_permits;
  alignas(platform::false_sharing_range) WaitQueue quiet_waiters;
  alignas(platform::false_sharing_range) ParkingLot parking_lot;

  SpinLock marking;  // For lenders.
  SpinLock trimming;
  Relaxed<Deadline::rep> next_trim;

  Ref<OwnQueue> blocking_pool;

  std::mutex workers_mutex;
  std::vector<platform::Thread> workers;
};

/// Calls `visitor` if there is a scheduler, which lives until it returns. One visitor at a time; it takes no
/// slot.
void visit_registry(FunctionRef<void(Registry&)> visitor);
void set_visited_registry(Registry* registry);
inline constinit Registry* visited_registry = nullptr;  // For those two, and for debuggers.

/// Calls `visit` with every thread's own stack, and every pooled fiber.
void for_each_fiber(const Registry& registry, FunctionRef<void(Fiber&)> visit);

}  // namespace weft::detail
