// Putting work into the queues, and moving it between them.
#pragma once

#include "base/function_ref.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/wake/wake.hpp"

namespace weft::detail {

/// Where work of this priority is queued.
inline Level level_for(const JobGroup* group, Priority priority) {
  return group != nullptr ? raised(level_of(priority), group->lent) : level_of(priority);
}

using JobDeque = decltype(LocalQueue::jobs);

/// Takes what `extract` picks out of every slot's jobs of this level, all locked at once so that no steal can
/// carry a job past it. They become the caller's newest, at the level that their loans give them.
void regroup(Slot& own, Level level, FunctionRef<void(JobDeque& deque, Chain<Work>& taken)> extract);

/// Picks out the jobs of a level that a loan has since raised.
struct IsBehindItsLoan {
  bool operator()(const Work&, const JobGroup* group) const {
    return group != nullptr && raised(level, group->lent) != level;
  }

  Level level;
};

/// For a job that was being pushed while its group was lent a priority.
void catch_up_with_loans(Slot& own, Level level);

/// For a job that is counted already.
WEFT_ALWAYS_INLINE void requeue(Slot& own, Work& job, Priority priority) {
  const unsigned loans = own.registry.loans;
  const Level level = level_for(job.group, priority);
  push(own, own.queue(level).jobs, job, level);
  if (own.registry.loans != loans) [[unlikely]] {
    catch_up_with_loans(own, level);
  }
}

/// Queues a job, which counts as under way until execute() has run it.
WEFT_ALWAYS_INLINE void spawn(Slot& own, Work& job, Priority priority) {
  own.counters.enter(Stage::under_way);
  requeue(own, job, priority);
}

/// Queues a fiber at its `ready_level`.
void make_ready(Slot& own, Fiber& fiber);

/// Moves a fiber, if it is queued at `level`, to its `ready_level`.
void promote_if_ready(Slot& own, Fiber& fiber, Level level);

}  // namespace weft::detail
