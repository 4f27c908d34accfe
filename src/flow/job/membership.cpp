#include "flow/job/membership.hpp"

#include <string_view>

#include "flow/completion/lending.hpp"
#include "flow/job/cancel.hpp"

namespace weft::detail {
namespace {

// Nothing says when a promise will be set: it may be part of the very data that is freed after the wait.
bool is_waited_for(const Completion& member) { return member.kind != Completion::Kind::promise; }

}  // namespace

void join_group(Completion& member) {
  GroupState& group = *member.origin.group;
  if (!is_waited_for(member)) group.retain();
  bool is_too_late = false;
  {
    QueueLock lock(group.unfinished);
    if (is_waited_for(member)) countdown::store_count(lock, countdown::count_in(lock.value) + 1);
    member.origin.place_in_group = static_cast<std::uint32_t>(group.members.size());
    group.members.push_back(&member);
    is_too_late = is_group_cancelled(member.origin);
  }
  if (const Priority loan = group.owed; loan < member.needs && is_waited_for(member)) {
    Lender lender(this_fiber(), loan);
    lend_to(member, lender);
  }
  if (is_too_late) cancel(member);
}

void leave_group(Completion& member, const FaultRef& fault) {
  GroupState& group = *member.origin.group;
  {
    const QueueLock lock(group.unfinished);
    group.members.back()->origin.place_in_group = member.origin.place_in_group;
    group.members[member.origin.place_in_group] = group.members.back();
    group.members.pop_back();
    if (is_waited_for(member) && !group.first_fault) group.first_fault = fault;
  }
  is_waited_for(member) ? group.count_off() : group.release();
}

void change_group(Origin& origin, GroupState* group) {
  // The parent's name may lie in a plugin that goes with its group.
  if (const char* const parent = origin.parent; origin.group != nullptr)
    origin.parent = parent != nullptr ? Name(std::string_view(parent)) : Name(nullptr);
  origin.group = group;
  origin.is_shielded = false;
}

}  // namespace weft::detail
