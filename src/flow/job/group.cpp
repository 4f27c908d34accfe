#include "weft/group.hpp"

#include <utility>
#include <vector>

#include "base/report.hpp"
#include "flow/completion/lending.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/membership.hpp"
#include "scheduler/wait/interruption.hpp"
#include "scheduler/wait/wait.hpp"

namespace weft {
namespace detail {
namespace {

std::vector<Ref<Completion>> members_of(GroupState& group, const QueueLock&) {
  std::vector<Ref<Completion>> members;
  members.reserve(group.members.size());
  for (Completion* const member : group.members) members.push_back(Ref<Completion>::share(member));
  return members;
}

// Those that join later read `owed`.
void lend_to_members(void* object, Lender& lender) {
  auto& group = *static_cast<GroupState*>(object);
  std::vector<Ref<Completion>> members;
  {
    const QueueLock lock(group.unfinished);
    if (lender.priority() >= group.owed) return;
    group.owed = lender.priority();
    members = members_of(group, lock);
  }
  for (Ref<Completion>& member : members) {
    lend_to(*member, lender);
    lender.keep(Ref<Counted>::adopt(member.disown()));
  }
}

bool wait_for_members(Fiber& self, GroupState& group, Deadline deadline) {
  if (countdown::count_of(group.unfinished) == 0) return true;
  WaitReason reason{WaitReason::Kind::group, &group, group.name};
  if (deadline == never) reason.lend = lend_to_members;
  return wait_until(self, reason, group.unfinished, deadline,
                    [&](Waiter& waiter) { return countdown::enlist(group.unfinished, waiter); });
}

// The second wait is for a thread that was destroying one of the exceptions, which counts as a member.
bool wait_until_unused(GroupState& group, Deadline deadline) {
  Fiber& self = this_fiber();
  if (group_of(self.current->job) == &group) {
    abort_with(Misuse::wait_misuse,
               {describe(self.current->job), " waits for ", named("group", group.name),
                ", of which it is a member. Wait from outside, or start that job with weft::no_group."});
  }
  if (!wait_for_members(self, group, deadline)) return false;
  destroy_exceptions_of(group);
  if (!wait_for_members(self, group, deadline)) return false;
  report_awaited(WaitReason::Kind::group, &group);
  return true;
}

}  // namespace
}  // namespace detail

Group::Group(const Name& name)
    : state_(detail::Ref<detail::GroupState>::adopt(new detail::GroupState(name))),
      exceptions_in_flight_(detail::this_fiber().context.uncaught_exceptions()) {}

Group::~Group() {
  if (detail::is_work_abandoned()) {
    static_cast<void>(state_.disown());  // Its members may still be running.
    return;
  }
  if (detail::this_fiber().context.uncaught_exceptions() > exceptions_in_flight_) cancel();
  detail::wait_until_unused(*state_, detail::never);
  state_->first_fault = {};  // It has a reference to the group.
}

void Group::cancel() {
  using namespace detail;
  const Checkpoints checkpoints({"cancels group", state_->name});
  const Ref<GroupState> group = state_;  // A waiter may destroy the Group as soon as the last has ended.
  std::vector<Ref<Completion>> members;
  {
    const QueueLock lock(group->unfinished);
    group->is_cancelled = true;
    members = members_of(*group, lock);
  }
  // Jobs first. Cancelling a promise may end it on the spot, and let what follows it start.
  for (const bool promises : {false, true}) {
    for (const Ref<Completion>& member : members) {
      if ((member->kind == Completion::Kind::promise) == promises && !member->origin.is_shielded)
        detail::cancel(*member);
    }
  }
  timers::cut_sleeps_short(group.get());
  interrupt_cancelled_waits(this_fiber());
}

Outcome Group::wait_until(detail::Deadline deadline) {
  using namespace detail;
  checkpoint({"waits for group", state_->name});
  GroupState& group = *state_;
  const std::uint64_t waits_before = group.waits_ended;
  if (!wait_until_unused(group, deadline)) return Outcome::pending;
  FaultRef fault;
  const QueueLock lock(group.unfinished);
  if (group.waits_ended != waits_before) return group.last_outcome;  // Another waiter has taken the outcome.
  group.waits_ended += 1;
  std::swap(fault, group.first_fault);
  group.last_error = text_of(fault.get());
  group.owed = Priority::background;
  if (group.members.empty()) group.members.shrink_to_fit();
  const bool was_cancelled = group.is_cancelled.exchange(false);
  return group.last_outcome = fault ? Outcome::failed : was_cancelled ? Outcome::cancelled : Outcome::done;
}

std::string Group::error() const {
  const detail::QueueLock lock(state_->unfinished);
  return state_->last_error;
}

}  // namespace weft
