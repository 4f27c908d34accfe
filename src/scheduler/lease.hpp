// How a thread gets at the scheduler, which another thread may be destroying.
//
// An I/O thread that sets a promise is still inside weft when the job that it released has finished and the
// main thread has gone on to ~Scheduler. So every use of the scheduler is under a Lease, and the destructor
// waits for those. A lease is two plain stores; the destructor pays for the fence.
#pragma once

#include <atomic>

#include "platform/fence.hpp"
#include "scheduler/thread.hpp"

namespace weft::detail {

struct Core;

/// Says whether the thread has a slot. Either way, end_lease() must follow.
WEFT_ALWAYS_INLINE bool begin_lease(Thread& thread) {
  // The light fence pairs with the heavy one in evict_threads(): it sees our lease, or we see the eviction.
  thread.leased.store(true, std::memory_order_relaxed);
  platform::light_fence();
  return thread.attached.load(std::memory_order_relaxed);
}

/// Release: carries our use of the scheduler to evict_threads().
WEFT_ALWAYS_INLINE void end_lease(Thread& thread) { thread.leased.store(false, std::memory_order_release); }

/// Gives the calling thread a slot, if there is a scheduler, and keeps that scheduler alive. Leases nest. A
/// pooled fiber always runs inside its thread's, so a lease may span a park; the slot changes then.
class Lease {
 public:
  enum class Need {
    any_slot,  // If none is free, lock the shared guest slot. Take no other lock, and do not wait, meanwhile.
    own_slot,  // If none is free, go without.
  };

  WEFT_ALWAYS_INLINE explicit Lease(Fiber& fiber, Need need = Need::any_slot) : fiber_(fiber) {
    Thread& thread = *fiber.thread;
    // Relaxed: only this thread writes it.
    if (thread.leased.load(std::memory_order_relaxed)) return;
    state_ = begin_lease(thread) ? State::outermost : attach(thread, need);
  }

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  WEFT_ALWAYS_INLINE ~Lease() {
    if (state_ < State::outermost) return;
    if (state_ == State::guest) [[unlikely]] {
      leave_guest_slot();
    }
    end_lease(*fiber_.thread);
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

/// A Lease that takes a few instructions and no call. It fails unless it is the outermost, and the thread has
/// a slot.
class BriefLease {
 public:
  // Relaxed: only this thread writes it.
  WEFT_ALWAYS_INLINE explicit BriefLease(Thread& thread)
      : thread_(thread),
        is_outermost_(!thread.leased.load(std::memory_order_relaxed)),
        has_slot_(is_outermost_ && begin_lease(thread)) {}
  BriefLease(const BriefLease&) = delete;
  BriefLease& operator=(const BriefLease&) = delete;
  WEFT_ALWAYS_INLINE ~BriefLease() {
    if (is_outermost_) end_lease(thread_);
  }

  explicit operator bool() const { return has_slot_; }

 private:
  Thread& thread_;
  const bool is_outermost_;
  const bool has_slot_;
};

/// The calling thread's slot if it is under a lease already, as it is in any job; otherwise null. The same
/// condition holds as for this_fiber_on_entry().
WEFT_ALWAYS_INLINE Slot* leased_slot_on_entry() {
  const Thread* const thread = current_thread;
  // Relaxed: only this thread writes it.
  return thread != nullptr && thread->leased.load(std::memory_order_relaxed) ? thread->slot : nullptr;
}

/// For a worker, which holds its slot for life.
void occupy_slot(Thread& thread, Slot& slot);

/// For the calling thread, outside any lease. What it has queued stays there for others to take.
void give_back_slot(Thread& thread);

/// Lets threads take slots of `core`.
void admit_threads(Core& core);

/// Takes every slot away, and waits until no lease is left.
void evict_threads(Core& core);

}  // namespace weft::detail
