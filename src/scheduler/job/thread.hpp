// weft's record of an OS thread. Any thread that calls weft has one, with or without a scheduler.
#pragma once

#include <cstdint>
#include <optional>

#include "platform/overflow.hpp"
#include "platform/thread_local.hpp"
#include "scheduler/job/fiber.hpp"
#include "scheduler/job/parker.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {

struct SchedulerStack;
struct Slot;

/// A step that must wait until a fiber has left its stack, and so is taken by the next one.
struct Handover {
  void (*step)(Fiber& previous, Thread& thread, void* argument) = nullptr;
  void* argument = nullptr;
  Fiber* previous = nullptr;
};

/// Records are reused but never freed, so it is always safe to unpark one.
struct Thread {
  Thread() { own.thread = this; }

  // Only the thread itself writes these.
  Fiber* fiber = &own;   // The running one.
  Slot* slot = nullptr;  // Valid under an EnterGuard.
  Atomic<bool> entered{false};
  Atomic<bool> attached{false};     // It has a slot. The scheduler's destructor clears this one too.
  SchedulerStack* stack = nullptr;  // Where it goes when it runs out of work.
  Handover handover;
  std::uint64_t clock = 0;  // In ticks, as of a few jobs ago at most.
  unsigned jobs_until_clock = 1;
  bool has_timer_near = false;
  bool is_worker = false;
  bool is_for_blocking = false;  // It is one of the blocking pool's.
  bool is_guest = false;         // It takes no slot. See wait/guest.hpp.
  bool simulated = false;
  bool searching = false;
  bool was_roused = false;    // By someone who counts on it to come for some work.
  bool holds_permit = false;  // To run background work.
  bool is_exiting = false;    // Its job has called exit().
  Relaxed<bool> asleep;
  Relaxed<bool> pumping;  // It is in a job of one of its ThreadQueues, or of the blocking pool.

  Fiber own;

  // Other threads write these.
  alignas(platform::false_sharing_range) Parker parker;
  Atomic<unsigned> own_jobs{0};  // Ready in its ThreadQueues.

  std::optional<platform::OverflowStack> overflow_stack;
  platform::AddressRange own_stack;
  const char* name = nullptr;  // From set_thread_name(), for the thread itself.
  void* recorder = nullptr;    // The profiler's, for the thread itself. It stays with the record.
  void (*give_back_slot)(Thread&) = nullptr;  // What its exit must undo.
  void (*disown_queues)(Thread&) = nullptr;
  Thread* next_made = nullptr;
  Thread* next_free = nullptr;

  /// For the thread itself. May return early.
  void park_until(Deadline deadline);
  void unpark();
};

inline WEFT_THREAD_LOCAL Thread* current_thread = nullptr;

Thread& register_this_thread();

/// Gives back the calling thread's slot and record. Its exit does the same.
void unregister_this_thread();

/// Every record that has been made, through `next_made`; and a way to add one that a Simulator has made.
inline constinit Atomic<Thread*> made_records{nullptr};
Thread* first_thread();
void add_thread(Thread& thread);

/// The fiber that the caller runs on. It stays the same across a wait, and its `thread` is kept up to date.
Fiber& this_fiber();

/// The same without the call. A compiler may reuse a thread_local's address after the fiber has moved, so use
/// it only at the top of a WEFT_NOINLINE function.
WEFT_ALWAYS_INLINE Fiber& this_fiber_on_entry() {
  Thread* const thread = current_thread;
  return *(thread != nullptr ? *thread : register_this_thread()).fiber;
}

/// Makes `job` the one that `this_job` means on a fiber.
class EnteredJob {
 public:
  WEFT_ALWAYS_INLINE EnteredJob(Fiber& fiber, Job* job, Priority priority)
      : fiber_(fiber), context_{fiber.current.get(), job, fiber.thread->clock, priority} {
    fiber.current.set(&context_);
  }
  EnteredJob(const EnteredJob&) = delete;
  EnteredJob& operator=(const EnteredJob&) = delete;
  WEFT_ALWAYS_INLINE ~EnteredJob() { fiber_.current.replace(context_.outer); }

 private:
  Fiber& fiber_;
  JobContext context_;
};

/// While this lives no job ends, and no wait begins or ends. So each fiber's `current` and `waiting` may be
/// followed, to its jobs and to the object that it waits for. Keep it short, and run no user's code under it.
class FrozenStacks {
 public:
  FrozenStacks();
  FrozenStacks(const FrozenStacks&) = delete;
  FrozenStacks& operator=(const FrozenStacks&) = delete;
  ~FrozenStacks();
};

}  // namespace weft::detail
