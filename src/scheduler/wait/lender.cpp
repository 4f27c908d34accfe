#include "scheduler/wait/lender.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "scheduler/wait/wait_record.hpp"
#include "scheduler/wake/submit.hpp"

namespace weft::detail {
namespace {

// The levels in use at which work of this priority may lie, and that the loan would move it from.
template <class Visit>
void for_each_level(const Registry& registry, Priority lent, Priority least_urgent, const Visit& visit) {
  for (Levels levels = down_to(least_urgent) & ~down_to(lent); levels != 0;) {
    const Level level = take_most_urgent(levels);
    if (registry.has_work(bit_of(level))) visit(level);
  }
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

void Lender::promote_queued(const JobGroup* group, Priority least_urgent) {
  const auto is_member = [&](const Work&, const JobGroup* its_group) { return its_group == group; };
  for_each_level(guard_.slot().registry, priority_, least_urgent, [&](Level level) {
    regroup(guard_.slot(), level, [&](JobDeque& jobs, Chain<Work>& taken) {
      group->has_overflowed ? jobs.extract(is_member, taken) : jobs.extract_from_ring(is_member, taken);
    });
  });
}

void Lender::promote_queued(Work& job, Priority own) {
  for_each_level(guard_.slot().registry, priority_, own, [&](Level level) {
    regroup(guard_.slot(), level, [&](JobDeque& jobs, Chain<Work>& taken) { jobs.extract_one(job, taken); });
  });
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
  if (found.first != nullptr) requeue(slot, job, own);
}

void Lender::reach_holder(const JobContext* holder) {
  holders_.push_back(holder);
  must_scan_ = true;
}

Lender::~Lender() {
  if (!guard_ || (!must_scan_ && fibers_.empty())) return;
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
  const Wait* const wait = fiber.waiting.read();
  if (wait == nullptr || urgency_of(wait->context) > priority_) return;
  const Level level = fiber.ready_level;
  fiber.ready_level = raised(level, priority_);
  if (fiber.ready_level != level) promote_if_ready(guard_.slot(), fiber, level);
  if (wait->reason.lend != nullptr) wait->reason.lend(wait->reason.object, *this);
}

void lend_through_wait(Fiber& self, Fiber& waiter) {
  Lender(self, urgency_of(waiter.ready_level)).reach(waiter);
}

}  // namespace weft::detail
