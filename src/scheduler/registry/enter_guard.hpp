// How a thread gets at the scheduler, which another thread may be destroying.
//
// An I/O thread that sets a promise is still inside weft when the job that it released has finished and the
// main thread has gone on to ~Scheduler. So every use of the scheduler is under an EnterGuard, and the
// destructor waits for those. A guard is two plain stores; the destructor pays for the fence.
#pragma once

#include <atomic>
#include <string_view>

#include "platform/fence.hpp"
#include "scheduler/job/thread.hpp"

namespace weft::detail {

struct Registry;

/// Gives the calling thread a slot, if there is a scheduler, and keeps that scheduler alive. Guards nest. A
/// pooled fiber always runs inside its thread's, so a guard may span a park; the slot changes then.
class EnterGuard {
 public:
  enum class Need {
    any_slot,  // If none is free, lock the shared guest slot. Never under a queue's or deque's lock; and do
               // not wait.
    own_slot,  // If none is free, go without.
  };

  WEFT_ALWAYS_INLINE explicit EnterGuard(Fiber& fiber, Need need = Need::any_slot) : fiber_(fiber) {
    Thread& thread = *fiber.thread;
    // Relaxed: only this thread writes it.
    if (thread.entered.load(std::memory_order_relaxed)) return;
    // The light fence pairs with the heavy one in evict_threads(): it sees our guard, or we see the eviction.
    thread.entered.store(true, std::memory_order_relaxed);
    platform::light_fence();
    state_ = thread.attached.load(std::memory_order_relaxed) ? State::outermost : attach(thread, need);
  }

  EnterGuard(const EnterGuard&) = delete;
  EnterGuard& operator=(const EnterGuard&) = delete;

  WEFT_ALWAYS_INLINE ~EnterGuard() {
    if (state_ < State::outermost) return;
    if (state_ == State::guest) [[unlikely]] {
      leave_guest_slot();
    }
    // Release: carries our use of the scheduler to evict_threads().
    fiber_.thread->entered.store(false, std::memory_order_release);
  }

  /// Whether there is a slot.
  explicit operator bool() const { return state_ >= State::nested; }
  bool found_all_slots_taken() const { return state_ == State::no_slot; }

  Slot& slot() const { return *fiber_.thread->slot; }

  /// For a caller that cannot do without. `action` completes "cannot ...".
  Slot& slot_or_abort(const char* action) const {
    if (!*this) [[unlikely]] {
      abort_for_lack_of_slot(state_, action);
    }
    return slot();
  }

 private:
  enum class State { no_scheduler, no_slot, nested, outermost, guest };

  static State attach(Thread& thread, Need need);
  static void leave_guest_slot();
  [[noreturn]] static void abort_for_lack_of_slot(State state, const char* action);

  Fiber& fiber_;
  State state_ = State::nested;
};

/// The calling thread's slot if it is under a guard already, as it is in any job; otherwise null. The same
/// condition holds as for this_fiber_on_entry().
WEFT_ALWAYS_INLINE Slot* entered_slot_on_entry() {
  const Thread* const thread = current_thread;
  // Relaxed: only this thread writes it.
  return thread != nullptr && thread->entered.load(std::memory_order_relaxed) ? thread->slot : nullptr;
}

[[noreturn]] void abort_in_forked_child(std::string_view action);

/// For a worker, which holds its slot for life.
void occupy_slot(Thread& thread, Slot& slot);

/// For the calling thread, outside any guard. What it has queued stays there for others to take.
void give_back_slot(Thread& thread);

/// Lets threads take slots of `registry`.
void admit_threads(Registry& registry);

/// Takes every slot away, and waits until no guard is left.
void evict_threads(Registry& registry);

}  // namespace weft::detail
