// Before it parks, a waiter runs on its own stack the queued jobs that its wait cannot end without. That is
// why recursion needs few fibers, and why a wait for a job that nobody has stolen costs no switch. It runs
// nothing else: an unrelated job on top of the waiter could wait for something that only the waiter will do.
#pragma once

#include <algorithm>
#include <concepts>

#include "scheduler/worker/background.hpp"
#include "scheduler/worker/find_work.hpp"
#include "scheduler/worker/work_loop.hpp"

namespace weft::detail {

/// Whether a job may start on this fiber's stack, as far as the fiber is concerned. Never on a thread's own:
/// there it could not park, and would be stuck behind whatever that thread went on to help with.
WEFT_ALWAYS_INLINE bool has_room_for_a_job(const Fiber& fiber) {
  return fiber.can_park() && fiber.context.has_half_stack_left() && !fiber.context.has_exception_in_flight();
}

/// Background work and the rest never share a fiber, so that each resumes under its own rules.
WEFT_ALWAYS_INLINE bool may_share_fiber(const Fiber& fiber, Level level) {
  return is_for_workers(level) == is_for_workers(fiber.level) || !keeps_background_apart();
}

/// Makes a fiber fit to run work of another level on top of its own code.
class InPlace {
 public:
  InPlace(Fiber& fiber, Level level) : fiber_(fiber), own_(fiber.level) {
    if (level != own_) fiber.level = combined(own_, level);
  }
  InPlace(const InPlace&) = delete;
  InPlace& operator=(const InPlace&) = delete;
  ~InPlace() { fiber_.level = own_; }

 private:
  Fiber& fiber_;
  const Level own_;
};

/// Says whether a waiter goes on to run this successor. If not, it has been queued.
bool keeps_successor(Fiber& self, Found successor, const JobGroup* group);

/// Runs work as the work loop would, and with it the successors that are of `group`.
WEFT_ALWAYS_INLINE void run_in_place(Fiber& self, Found found, const JobGroup* group) {
  const InPlace in_place(self, found.level);
  do {
    found.work = execute(self, found);
  } while (found.work != nullptr && keeps_successor(self, found, group));
}

/// The thread's newest job of a level, if that belongs to `group`.
WEFT_ALWAYS_INLINE Work* pop_member(Slot& own, Level level, const JobGroup* group) {
  JobDeque& jobs = own.queue(level).jobs;
  Work* const work = jobs.pop(group);
  if (work == nullptr || work->group == group) [[likely]] {
    return work;
  }
  requeue(own, *work, priority_of(level));
  return nullptr;
}

/// A member of `group` from among the thread's newest jobs of these levels. If `searches`, from any queue,
/// which takes time in proportion to what is queued.
Found find_member(Fiber& self, const JobGroup* group, Levels levels, bool searches);

/// The same, for when none of the likely level is to hand.
Found find_member_to_take_back(Fiber& self, const JobGroup* group);

bool ends_turn(Fiber& self, Level level);

/// Counts one more job run in place. Says whether the caller has kept its thread through so many waits that
/// others should have a turn.
WEFT_ALWAYS_INLINE bool has_had_its_turn(Fiber& self, Level level) {
  constexpr unsigned jobs_in_a_turn = 1024;
  return ++self.current->taken_back >= jobs_in_a_turn && ends_turn(self, level);
}

/// Whether a waiter should park, and not run one more job in place.
WEFT_ALWAYS_INLINE bool should_give_way(Fiber& self, Level level) {
  Slot& own = *self.thread->slot;
  const bool gives_way = should_step_aside(self, std::min(self.level, level)) || is_perturbed(own, 3) ||
                         has_had_its_turn(self, level);
  return gives_way && !own.registry.fibers.is_short();
}

/// Runs queued members of `group` until `is_over()`, and says so, or until none is to hand. The group may be
/// gone by then: it is only compared.
template <std::predicate IsOver>
WEFT_ALWAYS_INLINE bool take_back(Fiber& self, const JobGroup* group, Level likely, const IsOver& is_over) {
  if (!has_room_for_a_job(self)) return false;
  const platform::FloatModes::Saved own_modes;
  do {
    if (should_give_way(self, likely)) return false;
    Slot& own = *self.thread->slot;
    Found found{may_share_fiber(self, likely) ? pop_member(own, likely, group) : nullptr, likely};
    if (found.work == nullptr) found = find_member_to_take_back(self, group);
    if (found.work == nullptr) return false;
    const BorrowedFloatModes modes(own.registry.float_modes, own_modes);
    run_in_place(self, found, group);
  } while (!is_over());
  return true;
}

/// For a job that its caller is about to wait for, and that nothing has counted yet: runs it here if it may,
/// and otherwise queues it. An idle worker would take a queued one, and the caller's data with it. Its
/// successors of `group` follow it.
void run_or_spawn(Fiber& self, Work& job, Priority priority, const JobGroup* group);

}  // namespace weft::detail
