#include "scheduler/wait/lender.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "scheduler/wait/wait_record.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

// Also those that look empty: a steal can carry a job past a look that takes no locks.
template <class Visit>
void for_each_level(Levels levels, const Visit& visit) {
  while (levels != 0) visit(take_most_urgent(levels));
}

}  // namespace

bool Lender::mark(JobGroup& group) {
  if (group.lent <= priority_) return false;
  Registry& registry = guard_.slot().registry;
  {
    const std::lock_guard lock(registry.marking);
    group.lent = std::min<Priority>(group.lent, priority_);
  }
  ++registry.loans;
  platform::full_fence();  // Pairs with push(): we find the job queued, or requeue() sees `loans` grow.
  return true;
}

void Lender::promote_from_rings(Levels levels) {
  for_each_level(levels, [&](Level level) {
    regroup(guard_.slot(), level, [&](JobDeque& jobs, Chain<Work>& taken) {
      jobs.extract_from_ring(IsBehindItsLoan{level}, taken);
    });
  });
}

bool Lender::promote_queued(Work& job, Priority own) {
  bool is_found = false;
  for_each_level(below_the_loan(own), [&](Level level) {
    regroup(guard_.slot(), level, [&](JobDeque& jobs, Chain<Work>& taken) {
      jobs.extract_one(job, taken);
      is_found = is_found || taken.first != nullptr;
    });
  });
  return is_found || promote_in_own_queue(job, priority_);
}

void Lender::reset_mark(JobGroup& group) {
  if (!guard_) return;
  const std::lock_guard lock(guard_.slot().registry.marking);
  group.lent = priority_;
}

void Lender::demote_parked(Fiber& fiber) {
  if (!guard_) return;
  const FrozenStacks frozen;
  if (const Wait* const wait = fiber.waiting.read(); wait != nullptr && fiber.pooled)
    fiber.ready_level = raised(fiber.level, urgency_of(wait->context));
}

void Lender::demote(JobGroup& group, Work& job, Priority own) {
  if (!guard_) return;
  Slot& slot = guard_.slot();
  reset_mark(group);
  Chain<Work> found;
  for (Levels levels = slot.registry.active_levels() & before(level_for(&group, own)); levels != 0;)
    regroup(slot, take_most_urgent(levels),
            [&](JobDeque& jobs, Chain<Work>&) { jobs.extract_one(job, found); });
  if (found.first != nullptr) return requeue(slot, job, own);
  demote_in_own_queue(job, std::min(own, priority_));
}

void Lender::reach_holder(const JobContext* holder) {
  holders_.push_back(holder);
  must_scan_ = true;
}

void Lender::reach_waiter(const Wait& wait) {
  wait.context.lent = std::min<Priority>(wait.context.lent, priority_);
  reach(wait.fiber);
}

// One pass over the overflow lists serves all the groups that it has marked.
Lender::~Lender() {
  if (!guard_) return;
  if (must_scan_ || !fibers_.empty()) follow_waits();
  for_each_level(levels_to_sort_, [&](Level level) {
    regroup(guard_.slot(), level,
            [&](JobDeque& jobs, Chain<Work>& taken) { jobs.extract(IsBehindItsLoan{level}, taken); });
  });
}

// A fiber that this misses reads the marks as it begins its wait.
bool Lender::may_reach_a_wait() const {
  platform::heavy_fence();  // Pairs with the light one in Published::replace().
  bool is_found = false;
  for_each_fiber(guard_.slot().registry, [&](const Fiber& fiber) {
    is_found = is_found || (fiber.waiting.read() != nullptr && urgency_of(fiber.ready_level) > priority_);
  });
  return is_found;
}

void Lender::follow_waits() {
  if (fibers_.empty() && holders_.empty() && !may_reach_a_wait()) return;  // So nobody need be stopped.
  const FrozenStacks frozen;
  while (must_scan_ || !fibers_.empty()) {
    if (fibers_.empty()) {
      scan();
    } else {
      Fiber& fiber = *fibers_.back();
      fibers_.pop_back();
      follow(fiber);
    }
  }
}

void Lender::scan() {
  must_scan_ = false;
  std::ranges::sort(holders_);
  for_each_fiber(guard_.slot().registry, [&](Fiber& fiber) {
    for (JobContext* context = fiber.current.read(); context != nullptr; context = context->outer) {
      if (std::ranges::binary_search(holders_, context))
        context->lent = std::min<Priority>(context->lent, priority_);
    }
    const Wait* const wait = fiber.waiting.read();
    if (wait != nullptr && urgency_of(fiber.ready_level) > priority_ &&
        urgency_of(wait->context) <= priority_)
      fibers_.push_back(&fiber);
  });
  holders_.clear();
}

// A fiber that is not in a wait reads the marks when it begins one.
void Lender::follow(Fiber& fiber) {
  Wait* const wait = followed_ = fiber.waiting.read();
  const Level level = fiber.ready_level;
  if (wait == nullptr || std::min(urgency_of(wait->context), urgency_of(level)) > priority_) return;
  fiber.ready_level = raised(level, priority_);
  if (fiber.ready_level != level) promote_if_ready(guard_.slot(), fiber, level);
  if (wait->reason.lend != nullptr) wait->reason.lend(wait->reason.object, *this);
  for (Ref<Counted>& job : std::exchange(coroutines_, {})) {
    guard_.slot().registry.upper_layers.lend_for_mutex(*job, *this);
    keep(std::move(job));
  }
}

void lend_through_wait(Fiber& self, Fiber& waiter) {
  Lender(self, urgency_of(waiter.ready_level)).reach(waiter);
}

}  // namespace weft::detail
