// Completions as members of a Group.
#pragma once

#include "scheduler/job/group_state.hpp"
#include "weft/detail/completion.hpp"
#include "weft/group.hpp"

namespace weft::detail {

struct GroupAccess {
  static GroupState* state_of(const Group* group) { return group != nullptr ? group->state_.get() : nullptr; }
};

void join_group(Completion& member);

/// For a completion that others may now look at, and that nothing can start yet. It is cancelled if its group
/// is.
inline void join_its_group(Completion& completion) {
  if (completion.origin.group != nullptr) [[unlikely]] {
    join_group(completion);
  }
}

/// Once it has published its outcome, and while it still has its own reference.
void leave_group(Completion& member, const FaultRef& fault);

/// For a job whose options name a group, or none, other than the one that it has inherited.
void change_group(Origin& origin, GroupState* group);

}  // namespace weft::detail
