// What a piece of a loop or an arm of a join takes along from its caller, when another thread runs it.
#pragma once

#include "scheduler/fiber.hpp"
#include "scheduler/quiescence.hpp"
#include "scheduler/slot.hpp"

namespace weft::detail {

/// The band for the pieces of work that names none. A ThreadQueue's job may have background priority without
/// being under the background rules, and its thread must be able to run its own pieces.
inline Priority band_for_pieces(const Fiber& caller, Priority priority) {
  return priority == Priority::background && caller.band != priority ? Priority::low : priority;
}
inline Priority band_for_pieces(const Fiber& caller) {
  return band_for_pieces(caller, caller.frame->priority);
}

struct Caller {
  explicit Caller(const Fiber& fiber) : job(fiber.frame->job), priority(fiber.frame->priority) {}

  Job* job;
  Priority priority;
  platform::FloatModes float_modes = platform::FloatModes::current();
};

/// Marks a loop or join as under way on a fiber.
class Forked {
 public:
  explicit Forked(Fiber& fiber) : fiber_(fiber) { ++fiber.forks; }
  Forked(const Forked&) = delete;
  Forked& operator=(const Forked&) = delete;
  ~Forked() { --fiber_.forks; }

 private:
  Fiber& fiber_;
};

/// Makes a helper's fiber stand in for the caller.
class OnBehalfOf {
 public:
  OnBehalfOf(const Caller& caller, Fiber& helper)
      : frame_(helper, caller.job, caller.priority), modes_(caller.float_modes), forked_(helper) {}

 private:
  EnteredFrame frame_;
  BorrowedFloatModes modes_;
  Forked forked_;
};

/// For a caller that has taken its own offer back out of the queue.
inline void enter_as_ended(const Fiber& caller, Slot& own) {
  own.ledger.ended.add();
  if (!caller.pooled && caller.frame->job == nullptr) note_quiet(own.core);
}

}  // namespace weft::detail
