#include "scheduler/take_back.hpp"

#include <mutex>

namespace weft::detail {
namespace {

// Takes time in proportion to what is queued, so it is kept for when the alternative is a deadlock.
Work* dig_for_member(Thread& thread, Priority band, const void* group) {
  Chain<Work> others;
  Work* job = take_any_job(thread, band);
  for (; job != nullptr && job->group != group; job = take_any_job(thread, band)) others.push_front(*job);
  if (others.first == nullptr) return job;
  while (Work* const other = others.pop_front()) thread.slot->jobs[band].push(*other);
  announce(*thread.slot, band);
  return job;
}

}  // namespace

Work* take_own_member_at_limit(Slot& own, Priority band, const void* group) {
  const std::lock_guard lock(own.core.searches_at_limit);
  return pop_if_member(own, band, group);
}

Found take_member_in(Fiber& fiber, const void* group, Bands bands) {
  Slot& own = *fiber.thread->slot;
  Core& core = own.core;
  std::unique_lock lock(core.searches_at_limit, std::defer_lock);
  if (core.fibers.is_at_limit()) lock.lock();
  const bool must_dig = lock.owns_lock() && core.fibers.free_count() == 0;
  for (Bands left = core.queues.active_bands() & bands; left != 0;) {
    const Priority band = take_most_urgent(left);
    if (!may_share_fiber(fiber, core, band)) continue;
    Work* const job = must_dig ? dig_for_member(*fiber.thread, band, group) : pop_if_member(own, band, group);
    if (job != nullptr) return {job, band};
  }
  return {};
}

void take_back(Fiber& fiber, const void* group, Priority likely_band, FunctionRef<bool()> is_over) {
  take_back(fiber, group, likely_band, is_over,
            [&](Work& work, Priority band) { return work.run(work, fiber, band); });
}

}  // namespace weft::detail
