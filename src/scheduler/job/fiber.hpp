#pragma once

#include <atomic>
#include <cstdint>

#include "platform/context.hpp"
#include "scheduler/job/job.hpp"
#include "scheduler/queues/local_queue.hpp"

namespace weft::detail {

struct Latch;
struct Thread;
struct Wait;

/// A pointer into a stack, which its fiber changes and a FrozenStacks may follow.
template <class T>
class Published {
 public:
  explicit Published(T* initial = nullptr) : pointer_(initial) {}

  /// For the fiber itself. Relaxed: nobody else writes it. Release: carries the object to read().
  T* get() const { return pointer_.load(std::memory_order_relaxed); }
  T* operator->() const { return get(); }
  void set(T* object) { pointer_.store(object, std::memory_order_release); }

  /// The same, and returns only when nobody can be looking at the old object.
  WEFT_ALWAYS_INLINE void replace(T* object) {
    set(object);
    platform::light_fence();  // Pairs with the heavy one in FrozenStacks().
    for (Backoff backoff; process_flags.frozen;) backoff.pause();
  }

  /// For other threads. Acquire: pairs with set().
  T* read() const { return pointer_.load(std::memory_order_acquire); }

 private:
  Atomic<T*> pointer_;
};

/// Ends of a group's jobs that a fiber has yet to take off the group's count. While it goes from one member
/// to the next, the group cannot end anyway.
struct Credit {
  JobGroup* group = nullptr;
  std::int64_t amount = 0;
  void (*settle)(Fiber& fiber) = nullptr;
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
/// it (parked), or a queue (ready). Only its holder touches the fields that are not atomic.
struct alignas(platform::false_sharing_range) Fiber : Work {
  Thread* thread = nullptr;  // Where it runs, or last ran.
  Published<JobContext> current{&outside_any_job};
  Published<Wait> waiting;
  unsigned slot = 0;  // That thread's thread_slot().
  Level level = Level::normal;
  Relaxed<Level> ready_level;  // Where it is queued when its wait is over.
  bool pooled = false;

  unsigned pins = 0;              // StayOnThread guards.
  unsigned forks = 0;             // Loops and joins under way.
  unsigned forks_outside = 0;     // How many more its code is nested in, on other fibers.
  std::uint64_t lineage = 0;      // Of a call that it makes. See Latch.
  Latch* helping = nullptr;       // The innermost of those that another fiber called.
  const char* no_park = nullptr;  // The innermost NoParkGuard.
  Credit credit;
  platform::Context context;

  Found first;                        // Handed to a free fiber, to run before it looks for work.
  Atomic<Waiter*> raw_park{nullptr};  // What jobs::resume() wakes.
  Relaxed<unsigned> waiting_since;    // In looks of the stall watch.
  Relaxed<const Wait*> idle_wait;     // In ThreadQueue::serve. Only for comparing.
  Retreat retreat;
  void* observer_state = nullptr;  // Follows the fiber, for the observer to use as it likes.
  void* coroutine_state = nullptr;
  JobContext outside_any_job;
  Fiber* next_free = nullptr;
  Fiber* next_made = nullptr;

  /// For other threads: whether it is in a wait that something ought to end.
  bool is_waiting() const {
    const Wait* const wait = waiting.read();
    return wait != nullptr && wait != idle_wait;
  }

  /// Whether a wait gives up the thread, as opposed to blocking it or making it help.
  bool can_park() const { return pooled && pins == 0; }

  /// Before it goes on to anything but a member of that group.
  void settle_credit(const JobGroup* unless_of = nullptr) {
    if (credit.group != nullptr && credit.group != unless_of) credit.settle(*this);
  }
};

/// The most urgent of what is on a stack, from `innermost` down. Nothing beneath it can go on before it has.
inline Priority urgency_of(const JobContext& innermost) {
  if (innermost.outer == nullptr) return innermost.urgency();
  Priority urgency = Priority::background;
  const JobContext* context = &innermost;
  for (; context->outer != nullptr; context = context->outer) {
    urgency = std::min(urgency, context->urgency());
    if (const JobGroup* const call = context->call) urgency = std::min<Priority>(urgency, call->lent);
  }
  // What lies at the bottom has no priority of its own to lend to the jobs above it.
  return std::min<Priority>(urgency, context->lent);
}

/// The same in constant time, for the code that is running. It may overlook loans to what lies beneath that.
inline Priority known_urgency(const Fiber& self) {
  const Priority own = self.current->urgency();
  return self.pooled ? std::min(own, urgency_of(self.level)) : own;
}

/// Runs code under other floating-point modes than the fiber's present ones.
class BorrowedFloatModes {
 public:
  explicit BorrowedFloatModes(platform::FloatModes wanted, const platform::FloatModes::Saved& own = {})
      : own_(own), differ_(wanted != own_) {
    if (differ_) wanted.apply();
  }
  BorrowedFloatModes(const BorrowedFloatModes&) = delete;
  BorrowedFloatModes& operator=(const BorrowedFloatModes&) = delete;
  ~BorrowedFloatModes() {
    if (differ_) own_.apply();
  }

 private:
  platform::FloatModes own_;
  bool differ_;
};

}  // namespace weft::detail
