// The state behind a Group, and how work comes to be in one. flow/job/group.cpp has the rest.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/name.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/job.hpp"
#include "scheduler/wait_queue/countdown.hpp"

namespace weft::detail {

struct Completion;

/// A member that is counted needs no reference: the Group waits for it.
struct GroupState : Counted {
  explicit GroupState(const Name& its_name)
      : Counted([](Counted& group) { delete static_cast<GroupState*>(&group); }), name(its_name) {}

  void count_in() { countdown::add(unfinished, 1); }

  /// The group may be gone when this returns.
  void count_off() {
    report_signal(WaitReason::Kind::group, this);
    countdown::add(unfinished, -1);
  }

  const Name name;
  Atomic<bool> is_cancelled{false};
  Relaxed<Priority> owed{Priority::background};  // What its waiters have lent.

  WaitQueue unfinished;              // A countdown. Its lock guards the rest, and writing the two above.
  std::vector<Completion*> members;  // Those that can be cancelled. Promises are here, and are not counted.
  FaultRef first_fault;              // Since the last wait.
  std::string last_error;
  Outcome last_outcome = Outcome::done;
  Relaxed<std::uint64_t> waits_ended;
};

inline GroupState* group_of(const Job* job) { return job != nullptr ? job->origin->group : nullptr; }

/// For work that has no request to cancel of its own in the group's list.
inline bool is_group_cancelled(const Origin& origin) {
  return origin.group != nullptr && !origin.is_shielded && origin.group->is_cancelled;
}

/// Fills in the origin of work that `parent`, which may be null, is starting.
WEFT_ALWAYS_INLINE void inherit_origin(Origin& origin, const Name& name, const Job* parent) {
  if (parent == nullptr) return;
  if (!NameAccess::has_text(name)) [[likely]] {
    NameAccess::keep(origin.parent, *parent->label);
  }
  if (parent->origin->group == nullptr) [[likely]] {
    return;
  }
  origin.group = parent->origin->group;
  origin.is_shielded = parent->is_shielded || parent->origin->is_shielded;
}

}  // namespace weft::detail
