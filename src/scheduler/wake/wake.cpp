#include "scheduler/wake/wake.hpp"

#include <algorithm>
#include <bit>

#include "scheduler/wake/timer_summary.hpp"

namespace weft::detail {
namespace {

// A wake-up costs the waker about an eighth of the time that the sleeper takes to start. Beyond so many, the
// first to be woken can do it as soon.
constexpr unsigned wake_fan_out = 8;

void unpark(Slot& own, const Slot& sleeper) {
  own.stats.wakeups += 1;
  if (Thread* const thread = sleeper.thread) thread->unpark();
}

// Both say how many are still missing.
unsigned wake_workers(Slot& own, unsigned count) {
  Registry& registry = own.registry;
  for (std::size_t shard = 0; count > 0 && shard < registry.idle.shard_count(); ++shard) {
    const auto slots = registry.worker_slots().subspan(shard * IdleThreads::shard_size);
    for (unsigned roused = registry.idle.rouse(shard, count); roused != 0; roused &= roused - 1, --count)
      unpark(own, slots[static_cast<unsigned>(std::countr_zero(roused))]);
  }
  return count;
}

unsigned wake_plain_threads(Slot& own, Level level, unsigned count) {
  Registry& registry = own.registry;
  for (Slot& slot : registry.slots().subspan(1 + registry.settings.worker_count)) {
    Levels wanted = slot.sleeps_for;
    if (count == 0 || (wanted & bit_of(level)) == 0 || !slot.sleeps_for.compare_exchange_strong(wanted, 0))
      continue;
    registry.idle.uncount_sleepers(1);
    unpark(own, slot);
    --count;
  }
  return count;
}

}  // namespace

void wake_for(Slot& own, Level level, unsigned threads) {
  Registry& registry = own.registry;
  if (level == Level::background && outline.workers != 0)
    threads = static_cast<unsigned>(std::min<std::int64_t>(threads, registry.background_permits.value()));
  const unsigned missing = std::min(threads - registry.idle.count_searchers(threads), wake_fan_out);
  if (const unsigned left = wake_workers(own, missing); left != 0) wake_plain_threads(own, level, left);
}

void wake_until(Slot& own, unsigned workers_awake) {
  const unsigned may_sleep = outline.workers - std::min<unsigned>(workers_awake, outline.workers);
  const unsigned sleepers = own.registry.idle.sleepers();
  if (sleepers > may_sleep) wake_workers(own, std::min(sleepers - may_sleep, wake_fan_out));
}

WEFT_NOINLINE void announce(Slot& own, Level level) {
  Registry& registry = own.registry;
  if ((registry.active_levels() & bit_of(level)) == 0) [[unlikely]] {
    registry.active.fetch_or(bit_of(level));
    platform::full_fence();  // So that the look at the sleepers comes after it.
  }
  if (registry.idle.sleepers() != 0) wake_for(own, level, 1);
}

void deactivate(Slot& own, Level level) {
  own.registry.active.fetch_and(~bit_of(level));
  platform::full_fence();  // Pairs with push(): it sees the bit cleared, or we see its work.
  if (own.registry.has_work(bit_of(level))) announce(own, level);
}

void pass_the_wake_on(Slot& own) {
  const Registry& registry = own.registry;
  platform::full_fence();  // Pairs with a sleeper's: it sees what we gave up, or we see it.
  if (registry.idle.sleepers() == 0) return;

  const bool has_fiber = !registry.fibers.is_at_limit() || registry.fibers.free_count() != 0;
  unsigned threads = timers::need_a_watcher() ? 1 : 0;
  if (threads != 0) wake_for(own, Level::high, threads);
  for (Levels levels = registry.active_levels(); levels != 0;) {
    const Level level = take_most_urgent(levels);
    const unsigned work = registry.count_work(bit_of(level), outline.slots, has_fiber);
    if (work != 0) wake_for(own, level, threads += work);
  }
}

}  // namespace weft::detail
