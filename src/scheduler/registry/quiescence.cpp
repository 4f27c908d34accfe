#include "scheduler/registry/quiescence.hpp"

namespace weft::detail {

Totals read_totals(const Registry& registry) {
  // The ends are read before the beginnings. If the sums match, nothing was unfinished in between.
  std::uint64_t ended = 0, released = 0, begun = 0, held = 0;
  for (const Slot& slot : registry.slots()) {
    ended += slot.counters.left(Stage::under_way);
    released += slot.counters.left(Stage::held);
  }
  for (const Slot& slot : registry.slots()) {
    begun += slot.counters.entered(Stage::under_way);
    held += slot.counters.entered(Stage::held);
  }
  return {begun - ended, held - released, ended + released};
}

void note_quiet(Registry& registry) {
  // Pairs with itself: of a waiter that enlists and the threads that end the last jobs, the last to pass here
  // sees all the others.
  platform::full_fence();
  if (!has_waiters(registry.quiet_waiters) || registry.idle.is_any_worker_busy()) return;

  const Totals totals = read_totals(registry);
  if (totals.under_way != 0) return;
  const auto progress = static_cast<std::int64_t>(totals.progress);
  QueueLock(registry.quiet_waiters).release_if([&](const Waiter& waiter) { return waiter.tag != progress; });
}

}  // namespace weft::detail
