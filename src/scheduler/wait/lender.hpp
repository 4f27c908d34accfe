// Priority inheritance. A wait lends its priority to what it waits for, and so on to what that needs.
//
// A loan is a mark on a group or on a mutex's holder. Work that is queued later reads the mark. The lender
// moves what is queued already, and follows the waits of what is parked. Each kind of wait says what it needs
// in its WaitReason::lend.
#pragma once

#include <concepts>
#include <optional>

#include "scheduler/job/thread.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "weft/detail/pool_vector.hpp"
#include "weft/detail/ref.hpp"

namespace weft::detail {

/// It does nothing if there is no scheduler. The loan is complete when it has been destroyed, with no lock
/// held.
class Lender {
 public:
  Lender(Fiber& self, Priority priority)
      : guard_(self), priority_(guard_ ? priority : Priority::background) {}
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;
  ~Lender();

  Priority priority() const { return priority_; }

  /// Marks a group. False if it has been lent as much before. Then use the calls below for its members.
  bool mark(JobGroup& group);

  /// Replaces the group's mark with the lender's priority.
  void reset_mark(JobGroup& group);

  /// After that, for a member's fiber: if it is parked, it will go on with only the loans that are left.
  void demote_parked(Fiber& fiber);

  /// Resets the group's mark, and queues its job anew as one of priority `own`.
  void demote(JobGroup& group, Work& job, Priority own);

  /// Moves the queued members of a marked group, whose own priority is `least_urgent` or above.
  /// `has_overflowed` reads the group's flag.
  template <std::predicate HasOverflowed>
  void promote_members(Priority least_urgent, const HasOverflowed& has_overflowed) {
    promote_from_rings(below_the_loan(least_urgent));
    if (has_overflowed()) levels_to_sort_ |= below_the_loan(least_urgent);
  }
  void promote_members(Priority least_urgent, const JobGroup& group) {
    promote_members(least_urgent, [&]() -> bool { return group.has_overflowed; });
  }

  /// Moves one job, in bounded time. False if it is not queued.
  bool promote_queued(Work& job, Priority own);

  /// Follows the wait of one fiber, or those of all on which a member of a marked group has started.
  void reach(Fiber& fiber) { fibers_.push_back(&fiber); }
  void reach_started() { must_scan_ = true; }

  /// Marks a mutex's holder, if it still exists, and follows its wait.
  void reach_holder(const JobContext* holder);
  /// The same for one that is sure to exist, because it is still queued for the mutex.
  void reach_waiter(const Wait& wait);

  /// The same for the job of a coroutine, which holds the mutex or is queued for it.
  void reach_coroutine(Ref<Counted> job) { coroutines_.push_back(std::move(job)); }

  /// The wait whose `lend` is being called, if the loan has come through that.
  Wait* followed_wait() const { return followed_; }

  /// Keeps a reference until no stack is frozen, since dropping it may run a user's code.
  void keep(Ref<Counted> object) { kept_.push_back(std::move(object)); }

 private:
  Levels below_the_loan(Priority least_urgent) const { return down_to(least_urgent) & ~down_to(priority_); }
  void promote_from_rings(Levels levels);
  bool may_reach_a_wait() const;
  void follow_waits();
  void scan();
  void follow(Fiber& fiber);

  PoolVector<Ref<Counted>> kept_;  // First, so that it goes after the guard.
  const EnterGuard guard_;
  const Priority priority_;
  bool must_scan_ = false;
  Levels levels_to_sort_ = 0;
  Wait* followed_ = nullptr;
  PoolVector<Fiber*> fibers_;
  PoolVector<const JobContext*> holders_;
  PoolVector<Ref<Counted>> coroutines_;
};

/// Passes a waiting fiber's own urgency on. It may have stopped waiting, which does no harm.
void lend_through_wait(Fiber& self, Fiber& waiter);

}  // namespace weft::detail
