#include "scheduler/live_stats.hpp"

#include <algorithm>

namespace weft {
namespace detail {
namespace {

// The slots are read one after another, so a sum can dip below zero while work moves between them.
template <class Result, class Share>
Result sum_over_slots(const Core& core, const Share& share_of) {
  std::int64_t sum = 0;
  for (const Slot& slot : core.queues.slots()) sum += static_cast<std::int64_t>(share_of(slot));
  return static_cast<Result>(std::max<std::int64_t>(sum, 0));
}

}  // namespace

LiveStats gather_stats(const Core& core) {
  LiveStats stats;
  stats.workers = core.settings.worker_count;
  for (const Slot& slot : core.worker_slots())
    stats.sleeping_workers += core.idle.is_asleep(slot.position) ? 1U : 0U;
  stats.fibers = core.fibers.size();
  stats.free_fibers = static_cast<unsigned>(core.fibers.free_count());
  stats.parked_fibers =
      sum_over_slots<unsigned>(core, [](const Slot& slot) { return slot.stats.parks - slot.stats.resumes; });
  stats.counters_in_use =
      sum_over_slots<unsigned>(core, [](const Slot& slot) { return +slot.stats.counters; });
  for (Bands left = all_bands; left != 0;) {
    const Priority band = take_most_urgent(left);
    stats.ready_fibers +=
        sum_over_slots<unsigned>(core, [&](const Slot& slot) { return slot.ready[band].share_of_size(); });
    stats.queued.at(static_cast<std::size_t>(band)) =
        sum_over_slots<std::size_t>(core, [&](const Slot& slot) { return slot.jobs[band].share_of_size(); });
  }
  for (const Slot& slot : core.queues.slots()) {
    stats.jobs_run += slot.stats.jobs_run;
    stats.steals += slot.stats.steals;
    stats.parks += slot.stats.parks;
    stats.wakeups += slot.stats.wakeups;
  }
  return stats;
}

}  // namespace detail

LiveStats live_stats() {
  LiveStats stats;
  detail::visit_core([&](const detail::Core& core) { stats = detail::gather_stats(core); });
  return stats;
}

}  // namespace weft
