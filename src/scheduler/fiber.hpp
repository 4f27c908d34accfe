#pragma once

#include "platform/context.hpp"
#include "scheduler/job.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

struct DeferredArm;
struct TaskPromiseBase;
struct Thread;
struct Wait;
struct WaitQueue;

/// Work that has been taken from a queue.
struct Found {
  Work* work = nullptr;
  Priority band = Priority::normal;

  bool is_job() const { return work != nullptr && work->run != nullptr; }
};

/// How far code is in giving up one lock for another. See sync/retreat.hpp.
struct Retreat {
  const WaitQueue* refused_by = nullptr;  // Only compared: the lock may be gone.
  unsigned rounds = 0;
  bool has_let_go = false;
};

/// A stack and what belongs to the code on it: one from the pool, or a thread's own.
///
/// A pooled fiber is held by exactly one of: the pool (free), a thread (running), the waiter that will wake
/// it (parked), or a ready lane (ready). Only its holder touches the fields that are not atomic.
struct alignas(platform::false_sharing_range) Fiber : Work {
  Thread* thread = nullptr;  // Where it runs, or last ran.
  Frame* frame = &outside_any_job;
  unsigned slot = 0;                 // That thread's thread_slot().
  Priority band = Priority::normal;  // Where it is queued when it is ready.
  bool pooled = false;
  unsigned pins = 0;               // StayOnThread guards.
  unsigned forks = 0;              // Loops and joins under way.
  const char* no_park = nullptr;   // The innermost NoParkGuard.
  Atomic<Wait*> waiting{nullptr};  // For reports.
  platform::Context context;

  DeferredArm* deferred_arms = nullptr;      // Of the joins on this stack, innermost first.
  Found first;                               // Handed to a free fiber, to run before it looks for work.
  Atomic<Waiter*> raw_park{nullptr};         // What jobs::resume() wakes.
  void* listener_state = nullptr;            // Follows the fiber, for the listener to use as it likes.
  TaskPromiseBase** doomed_tasks = nullptr;  // While it destroys coroutines that never started.
  Retreat retreat;
  Frame outside_any_job;
  Fiber* next_free = nullptr;
  Fiber* next_made = nullptr;

  /// Whether a wait gives up the thread, as opposed to blocking it or making it help.
  bool can_park() const { return pooled && pins == 0; }
};

/// Makes `job` the one that `this_job` means on a fiber.
class EnteredFrame {
 public:
  EnteredFrame(Fiber& fiber, Job* job, Priority priority)
      : fiber_(fiber), frame_{fiber.frame, job, priority} {
    fiber.frame = &frame_;
  }
  EnteredFrame(const EnteredFrame&) = delete;
  EnteredFrame& operator=(const EnteredFrame&) = delete;
  ~EnteredFrame() { fiber_.frame = frame_.outer; }

 private:
  Fiber& fiber_;
  Frame frame_;
};

/// Runs code under other floating-point modes than the fiber's present ones.
class BorrowedFloatModes {
 public:
  explicit BorrowedFloatModes(platform::FloatModes wanted) : differ_(wanted != own_) {
    if (differ_) wanted.apply();
  }
  BorrowedFloatModes(const BorrowedFloatModes&) = delete;
  BorrowedFloatModes& operator=(const BorrowedFloatModes&) = delete;
  ~BorrowedFloatModes() {
    if (differ_) own_.apply();
  }

 private:
  platform::FloatModes own_ = platform::FloatModes::current();
  bool differ_;
};

}  // namespace weft::detail
