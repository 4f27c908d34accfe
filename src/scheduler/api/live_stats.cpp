#include "scheduler/api/live_stats.hpp"

#include <algorithm>

#include "scheduler/worker/blocking_pool.hpp"

namespace weft {
namespace detail {
namespace {

// The slots are read one after another, so a sum can dip below zero while work moves between them.
template <class Result, class Share>
Result sum_over_slots(const Registry& registry, const Share& share_of) {
  std::int64_t sum = 0;
  for (const Slot& slot : registry.slots()) sum += static_cast<std::int64_t>(share_of(slot));
  return static_cast<Result>(std::max<std::int64_t>(sum, 0));
}

}  // namespace

LiveStats gather_stats(const Registry& registry) {
  LiveStats stats;
  stats.workers = outline.workers;
  for (const Slot& slot : registry.worker_slots())
    stats.sleeping_workers += registry.idle.is_asleep(slot.index()) ? 1U : 0U;
  stats.blocking_threads = static_cast<const BlockingPool&>(*registry.blocking_pool).thread_count();
  stats.fibers = registry.fibers.size();
  stats.free_fibers = static_cast<unsigned>(registry.fibers.free_count());
  stats.parked_fibers = sum_over_slots<unsigned>(
      registry, [](const Slot& slot) { return slot.stats.parks - slot.stats.resumes; });
  stats.counters_in_use =
      sum_over_slots<unsigned>(registry, [](const Slot& slot) { return +slot.stats.counters; });
  for (const Slot& slot : registry.slots()) {
    for (Levels left = all_levels; left != 0;) {
      const Level level = take_most_urgent(left);
      const LocalQueue& queue = slot.queue(level);
      stats.ready_fibers += static_cast<unsigned>(queue.ready.size());
      stats.queued.at(static_cast<std::size_t>(urgency_of(level))) +=
          static_cast<std::size_t>(queue.forks.size() + queue.jobs.size());
    }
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
  detail::visit_registry([&](const detail::Registry& registry) { stats = detail::gather_stats(registry); });
  return stats;
}

}  // namespace weft
