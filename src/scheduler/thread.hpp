// weft's record of an OS thread. Any thread that calls weft has one, with or without a scheduler.
#pragma once

#include <optional>

#include "platform/overflow.hpp"
#include "platform/thread_local.hpp"
#include "scheduler/fiber.hpp"
#include "scheduler/parker.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {

struct Home;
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
  Slot* slot = nullptr;  // Valid under a Lease.
  Atomic<bool> leased{false};
  Atomic<bool> attached{false};  // It has a slot. The scheduler's destructor clears this one too.
  Home* home = nullptr;          // Where it goes when it runs out of work.
  Handover handover;
  bool is_worker = false;
  bool simulated = false;
  bool searching = false;   // It counts as such in IdleThreads.
  bool holds_turn = false;  // To run background work.
  Relaxed<bool> asleep;
  Relaxed<bool> pumping;  // It is in a job of one of its ThreadQueues.
  Fiber own;

  // Other threads write these.
  alignas(platform::false_sharing_range) Parker parker;
  Atomic<bool> was_unparked{false};  // Whoever makes its home call unparks it, so it need watch only this.
  Atomic<unsigned> own_queues{0};
  Atomic<unsigned> own_jobs{0};  // Ready in those queues.

  std::optional<platform::OverflowStack> overflow_stack;
  platform::AddressRange stack;
  void* recorder = nullptr;  // The profiler's, for the thread itself. It stays with the record.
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

}  // namespace weft::detail
