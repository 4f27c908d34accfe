#include "scheduler/take_back.hpp"

#include <algorithm>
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

// Looks at the newest job of each of these bands, and if parking would leave no fiber free, in every queue.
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

Found take_member(Fiber& fiber, const void* group, Priority likely_band) {
  Slot& own = *fiber.thread->slot;
  if (own.core.fibers.is_at_limit()) return take_member_in(fiber, group, all_bands);
  if (should_step_aside(fiber, std::min(fiber.band, likely_band))) return {};
  if (may_share_fiber(fiber, own.core, likely_band)) {
    if (Work* const job = pop_if_member(own, likely_band, group)) return {job, likely_band};
  }
  return take_member_in(fiber, group, ~bit_of(likely_band));
}

}  // namespace

WEFT_NOINLINE void put_back(Slot& own, Work& job, Priority band) { push_job(own, job, band); }

Work* take_own_member_at_limit(Slot& own, Priority band, const void* group) {
  const std::lock_guard lock(own.core.searches_at_limit);
  return pop_if_member(own, band, group);
}

void InPlace::run(Found found) {
  fiber_.band = std::min(own_band_, found.band);
  Work* const released = found.work->run(*found.work, fiber_, found.band);
  Slot& own = *fiber_.thread->slot;
  own.ledger.ended.add();
  if (released != nullptr) push_job(own, *released, found.band);
}

void take_back(Fiber& fiber, const void* group, Priority likely_band, FunctionRef<bool()> is_over) {
  if (!has_room_for_a_job(fiber)) return;
  InPlace in_place(fiber);
  do {
    if (is_perturbed(fiber.thread->slot->core, 3)) return;
    const Found found = take_member(fiber, group, likely_band);
    if (found.work == nullptr) return;
    in_place.run(found);
  } while (!is_over());
}

}  // namespace weft::detail
