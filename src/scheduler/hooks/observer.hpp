// The events that profilers are told of. Each is delivered on the thread where it happens.
#pragma once

#include <cstddef>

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
};

/// The calls may be made with locks held, so they must not wait, or call back into weft.
class Observer {
 public:
  /// The code on `fiber` has handed over work.
  virtual void submitted(Fiber& fiber, const void* id) = 0;
  /// `later` cannot start until `earlier` has ended. `resource` names the data that orders them, or is null.
  /// Both have been submitted; so neither is a promise, whose address could be taken for an old job's.
  virtual void depends(const void* earlier, const void* later, const char* resource) = 0;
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
