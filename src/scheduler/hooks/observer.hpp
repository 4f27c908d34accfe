// The events that profilers are told of. Each is delivered on the thread where it happens.
#pragma once

#include <cstddef>
#include <cstdint>

#include "scheduler/hooks/hooks.hpp"
#include "scheduler/hooks/wait_reason.hpp"
#include "weft/priority.hpp"

namespace weft::detail {

struct Fiber;

/// A stretch of a user's code that the scheduler runs.
struct Unit {
  enum class Kind { job, graph_node, loop_piece, join_arm, zone };

  Kind kind = Kind::job;
  // Of the job, node, loop or arm. An even address, unique from submitted() until it has ended.
  const void* id = nullptr;
  const char* name = nullptr;  // A graph node's lasts only as long as its graph.
  Priority priority = Priority::normal;
  std::size_t items = 0;  // Of a loop's piece.
  std::size_t grain = 1;
  const void* group = nullptr;  // The scope, counter, loop or join that it signals by ending.
  bool idle = false;            // An IdleZone.
};

/// A job's declared use of the elements of a resource from `begin` up to `end`.
struct DataUse {
  const void* resource = nullptr;
  const char* name = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
  bool writes = false;
};

/// A lock changes hands. Any lock counts as permits: a mutex has one, and a writer takes all of a shared one.
/// A channel is two semaphores, of its items and of its room.
struct Permits {
  WaitReason::Kind kind;
  const void* lock = nullptr;
  const char* name = nullptr;
  std::ptrdiff_t count = 1;
  std::ptrdiff_t free = 0;  // Of a semaphore, besides these. Of a channel, before the push or pop.
  bool is_shared = false;   // A reader's.
  bool is_try = false;      // The caller would have gone on without them.
  bool is_new = false;      // These are the ones that a semaphore starts with.
};

/// The calls may be made with locks held, so they must not wait, or call back into weft.
///
/// Report every ordering, even one that is already satisfied and so costs nothing here. On a machine with
/// more cores it may be the one that holds up the frame.
class Observer {
 public:
  /// The code on `fiber` has handed over work, or made a promise.
  virtual void submitted(Fiber& fiber, const void* id) = 0;
  /// `later` cannot start until `earlier` has ended. Both have been submitted.
  virtual void depends(const void* earlier, const void* later) = 0;
  /// The work follows all that has declared a conflicting use before. The resource is locked.
  virtual void declares(const void* /*id*/, const DataUse& /*use*/) {}
  /// A graph's run follows the one that was launched `overlap` runs before it. Above 1, it need only wait for
  /// the last one to begin, whatever the two declare.
  virtual void launched(const void* /*run*/, std::uint64_t /*graph*/, std::size_t /*overlap*/) {}
  /// As depends(), for two nodes that declared data orders. `use` is the later one's.
  virtual void conflicts(const void* /*earlier*/, const void* /*later*/, const DataUse& /*use*/) {}
  /// The last dependency of work that had any is met.
  virtual void released(const void* id) = 0;

  /// These nest on each fiber. A coroutine begins and ends once for each stretch between suspensions.
  virtual void began(Fiber& fiber, const Unit& unit) = 0;
  virtual void ended(Fiber& fiber) = 0;

  /// Between these the fiber is off its thread, or the thread is blocked or helping.
  virtual void waits(Fiber& fiber, const WaitReason& reason) = 0;
  virtual void continues(Fiber& fiber) = 0;
  /// The calling thread ends the wait of `waiter`.
  virtual void wakes(Fiber& waiter) = 0;

  /// The running coroutine is about to wait, unless it finds that it need not.
  virtual void suspends(const WaitReason& /*reason*/) {}
  /// From now until its next event the thread only spins, for another one.
  virtual void spins() {}

  /// The running code does what waits for `object` need: it sets a promise or an event, lowers a counter, or
  /// ends a branch. This comes before any waiter can tell.
  virtual void signals(WaitReason::Kind /*kind*/, const void* /*object*/) {}
  /// The running code could not have come this far before `object` was signalled, or had finished.
  virtual void awaited(WaitReason::Kind /*kind*/, const void* /*object*/) {}
  /// The same for a time: a sleep has ended, or a wait has timed out.
  virtual void slept_until(Deadline /*deadline*/) {}
  /// The running code has found that work has finished, and would have gone on if it had not.
  virtual void polled(const void* /*id*/) {}
  /// After the running code has got them, and before it gives them back.
  virtual void acquired(const Permits& /*permits*/) {}
  virtual void releases(const Permits& /*permits*/) {}

  virtual void stole(unsigned slot, unsigned victim) = 0;
  virtual void fell_asleep(unsigned slot) = 0;
  virtual void woke_up(unsigned slot) = 0;

 protected:
  ~Observer() = default;
};

/// Calls `event(observer)` if there is an observer.
template <class Event>
void tell_observer(const Event& event) {
  if (Observer* const observer = hooks.observer) [[unlikely]] {
    event(*observer);
  }
}

inline void report_signal(WaitReason::Kind kind, const void* object) {
  tell_observer([&](Observer& observer) { observer.signals(kind, object); });
}

inline void report_awaited(WaitReason::Kind kind, const void* object) {
  tell_observer([&](Observer& observer) { observer.awaited(kind, object); });
}

/// Reports a unit's beginning and end. `describe()` gives the Unit, and is called only if someone listens.
class ReportedUnit {
 public:
  template <class Describe>
  ReportedUnit(Fiber& fiber, const Describe& describe) : fiber_(fiber), observer_(hooks.observer) {
    if (observer_ != nullptr) [[unlikely]] {
      observer_->began(fiber, describe());
    }
  }
  ReportedUnit(const ReportedUnit&) = delete;
  ReportedUnit& operator=(const ReportedUnit&) = delete;
  ~ReportedUnit() {
    if (observer_ != nullptr) [[unlikely]] {
      observer_->ended(fiber_);
    }
  }

 private:
  Fiber& fiber_;
  Observer* observer_;
};

}  // namespace weft::detail
