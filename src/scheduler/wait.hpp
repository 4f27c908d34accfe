// The one way to wait. A job parks; a plain thread helps, pumps or blocks, as the reason allows.
#pragma once

#include "base/function_ref.hpp"
#include "scheduler/fiber.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/wait_reason.hpp"

namespace weft::detail {

/// Hands the waiter to whoever will wake it. False if there turns out to be nothing to wait for. For a job it
/// runs on the next fiber; the job may go on as soon as the waiter is out, so it must not look back then.
using Enlist = FunctionRef<bool(Waiter&)>;

/// A wait in progress, on the stack of the fiber that waits.
struct Wait : Waiter {
  Wait(Fiber& waiting, const WaitReason& why, Enlist how)
      : fiber(waiting), frame(*waiting.frame), reason(why), enlist(how) {}

  Fiber& fiber;
  const Frame& frame;
  const WaitReason& reason;
  Enlist enlist;
  Thread* thread = nullptr;  // Set if the thread stays with the wait.
  Atomic<bool> over{false};  // For that thread.
  Timer timer;
};

/// Waits until the waiter that `enlist` hands out is woken.
void wait(Fiber& self, const WaitReason& reason, Enlist enlist);

/// The same, where `enlist` puts the waiter on `queue`. False if `deadline`, which may be `never`, came
/// first.
bool wait_until(Fiber& self, const WaitReason& reason, WaitQueue& queue, Deadline deadline, Enlist enlist);

/// Blocks a worker that cannot park until it holds a background turn.
void wait_for_turn(Fiber& self);

/// Lets a worker under StayOnThread run its own background work, whatever its job's priority. It could be the
/// only worker, so it cannot leave that to another.
class BorrowedTurn {
 public:
  explicit BorrowedTurn(Fiber& self);
  BorrowedTurn(const BorrowedTurn&) = delete;
  BorrowedTurn& operator=(const BorrowedTurn&) = delete;
  ~BorrowedTurn();

 private:
  Fiber& self_;
  const Priority own_band_;
  const bool had_turn_;
};

/// Aborts if `object` cannot end before the caller's own job has.
void require_not_own_group(const Fiber& self, const void* object);

void warn_if_guarded(const Fiber& self, const WaitReason& reason);

/// While this lives no wait ends, so the Wait that each fiber's `waiting` points to may be read, with its
/// frames and its object. For a visitor of the core.
class FrozenWaits {
 public:
  FrozenWaits();
  FrozenWaits(const FrozenWaits&) = delete;
  FrozenWaits& operator=(const FrozenWaits&) = delete;
  ~FrozenWaits();
};

/// Reports that a fiber is off its thread.
class ReportedWait {
 public:
  ReportedWait(Fiber& fiber, const WaitReason& reason) : fiber_(fiber) {
    tell_listener([&](Listener& listener) { listener.waits(fiber, reason); });
  }
  ReportedWait(const ReportedWait&) = delete;
  ReportedWait& operator=(const ReportedWait&) = delete;
  ~ReportedWait() {
    tell_listener([&](Listener& listener) { listener.continues(fiber_); });
  }

 private:
  Fiber& fiber_;
};

}  // namespace weft::detail
