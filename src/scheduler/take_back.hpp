// Before it parks, a waiter runs on its own stack the queued jobs that its wait cannot end without. That is
// why recursion needs few fibers, and why a wait for a job that nobody has stolen costs no switch.
#pragma once

#include "scheduler/find_work.hpp"

namespace weft::detail {

/// Whether a job may start on this fiber's stack, as far as the fiber is concerned. Never on a thread's own:
/// there it could not park, and would be stuck behind whatever that thread went on to help with.
WEFT_ALWAYS_INLINE bool has_room_for_a_job(const Fiber& fiber) {
  return fiber.can_park() && fiber.context.has_half_stack_left() && !fiber.context.has_exception_in_flight();
}

/// Background work and the rest never share a fiber, so that each resumes under its own rules.
WEFT_ALWAYS_INLINE bool may_share_fiber(const Fiber& fiber, const Core& core, Priority band) {
  return (band == Priority::background) == (fiber.band == Priority::background) ||
         !core.settings.keeps_background_apart();
}

// Looking at a job means taking it out of its queue for a moment. At the fiber limit another waiter that
// missed its own job that way would park, and perhaps leave no fiber to run it on; so there they look one at
// a time.

/// push_job(), out of line.
void put_back(Slot& own, Work& job, Priority band);

WEFT_ALWAYS_INLINE Work* pop_if_member(Slot& own, Priority band, const void* group) {
  Work* const job = take_own_job(own, band);
  if (job == nullptr || job->group == group) [[likely]] {
    return job;
  }
  put_back(own, *job, band);
  return nullptr;
}

Work* take_own_member_at_limit(Slot& own, Priority band, const void* group);

/// The thread's newest job of this band, if that belongs to `group`.
WEFT_ALWAYS_INLINE Work* take_own_member(Slot& own, Priority band, const void* group) {
  if (own.core.fibers.is_at_limit()) [[unlikely]] {
    return take_own_member_at_limit(own, band, group);
  }
  return pop_if_member(own, band, group);
}

/// Makes a fiber fit to run other jobs on top of its own code. Under a lease.
class InPlace {
 public:
  explicit InPlace(Fiber& fiber)
      : fiber_(fiber), own_band_(fiber.band), modes_(fiber.thread->slot->core.float_modes) {}
  InPlace(const InPlace&) = delete;
  InPlace& operator=(const InPlace&) = delete;

  ~InPlace() { fiber_.band = own_band_; }

  /// Runs the work as the work loop would.
  void run(Found found);

 private:
  Fiber& fiber_;
  Priority own_band_;
  BorrowedFloatModes modes_;
};

/// Runs queued members of `group` until `is_over()` or none is to hand.
void take_back(Fiber& fiber, const void* group, Priority likely_band, FunctionRef<bool()> is_over);

}  // namespace weft::detail
