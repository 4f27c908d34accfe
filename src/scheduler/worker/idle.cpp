#include "scheduler/worker/idle.hpp"

#include <algorithm>
#include <chrono>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wake/timers.hpp"
#include "scheduler/worker/background.hpp"
#include "scheduler/worker/find_work.hpp"
#include "scheduler/worker/searching.hpp"
#include "scheduler/worker/stall_watch.hpp"
#include "scheduler/worker/trim.hpp"
#include "scheduler/worker/work_loop.hpp"

namespace weft::detail {
namespace {

// Relaxed: the scheduler's destructor unparks the thread afterwards.
bool is_wanted_back(const Thread& thread) {
  return thread.stack->is_calling() || !thread.attached.load(std::memory_order_relaxed);
}

bool search(Thread& thread) {
  Slot& own = *thread.slot;
  const Registry& registry = own.registry;
  const auto is_called = [&] { return is_wanted_back(thread) || has_a_post(thread); };
  const auto look = [&] {
    timers::fire_due();
    return is_wanted_back(thread) || probe_for_work(thread);
  };

  start_searching(thread);
  const Nanoseconds limit = spin_limit(registry, own.spin_budget.limit());
  if (const Nanoseconds delay = std::min(own.backoff.delay(), limit); delay > 0) spin_until(delay, is_called);
  own.backoff.note_waited();
  if (look()) return true;

  // With more threads than cores, a spinner must not keep one that has work off its core.
  const unsigned without_a_core = registry.settings.threads_without_a_core();
  if (without_a_core != 0 &&
      registry.idle.sleepers() + registry.idle.count_searchers(without_a_core + 1) <= without_a_core)
    return false;

  const Stopwatch stopwatch;
  const auto pause_and_look = [&] {
    pause_between_looks(registry, stopwatch.elapsed(), is_called);
    return look();
  };
  while (limit == 0 || !spin_until(limit, pause_and_look)) {
    // While jobs hand a thread to each other, each hand-off would wake the last searcher again.
    const bool stays = limit != 0 && own.backoff.has_seen_a_hand_off() && !registry.settings.spin &&
                       without_a_core == 0 && registry.idle.count_searchers(2) == (thread.is_worker ? 1 : 0);
    if (!stays) return false;
  }
  own.spin_budget.note_success();
  return true;
}

bool is_asleep(const Thread& thread) {
  const Slot& own = *thread.slot;
  return thread.is_worker ? own.registry.idle.is_asleep(own.index()) : own.sleeps_for != 0;
}

void sleep_until_roused(Thread& thread, Deadline latest) {
  Slot& own = *thread.slot;
  const timers::Watch watch(thread);
  Doze doze(thread, !thread.is_worker || !read_totals(own.registry).is_quiet());
  const Stopwatch stopwatch;
  tell_observer([&](Observer& observer) { observer.fell_asleep(own.index()); });
  while (is_asleep(thread) && !is_wanted_back(thread) && doze.until(std::min(watch.deadline(), latest)))
    continue;
  tell_observer([&](Observer& observer) { observer.woke_up(own.index()); });
  own.spin_budget.note_sleep(stopwatch.elapsed());
}

// Says whether there is work. It declares itself asleep before its last look.
bool sleep(Thread& thread, Deadline latest) {
  Slot& own = *thread.slot;
  IdleThreads& idle = own.registry.idle;
  if (thread.is_worker) {
    idle.fall_asleep(own.index());
  } else {
    idle.count_sleeper();
    own.sleeps_for = thread.stack->terms.levels;
  }
  platform::full_fence();  // Pairs with push(): it sees the sleeper, or we see its work.
  const bool has_work = sees_work(thread);
  if (!has_work) sleep_until_roused(thread, latest);

  const bool woke_by_itself =
      thread.is_worker ? idle.rouse_self(own.index()) : own.sleeps_for.exchange(0) != 0;
  if (woke_by_itself && !thread.is_worker) idle.uncount_sleepers(1);
  // A plain thread may have been the one to watch the timers, and nobody else would notice it go.
  thread.was_roused = thread.was_roused || !woke_by_itself || !thread.is_worker;
  return has_work || (!woke_by_itself && sees_work(thread));
}

}  // namespace

Deadline WorkerWatch::check(const Registry& registry) {
  constexpr std::chrono::seconds time_to_be_stuck{1};
  if (are_stuck_ || now() >= next_check_) {
    std::uint64_t progress = 0;
    for (const Slot& worker : registry.worker_slots())
      progress += worker.counters.left(Stage::under_way) + worker.stats.jobs_run + worker.stats.steals;
    are_stuck_ = std::exchange(progress_, progress) == progress;
    next_check_ = now() + time_to_be_stuck;
  }
  return are_stuck_ ? never : next_check_;
}

Nanoseconds spin_limit(const Registry& registry, Nanoseconds usual) {
  if (is_simulated()) return 0;
  const auto& fixed = registry.settings.spin;
  return fixed ? std::chrono::duration<float, std::nano>(*fixed).count() : usual;
}

// A look costs a busy queue's owner a miss. So the more threads may be looking, and the longer it has been in
// vain, the less often each does.
void pause_between_looks(const Registry& registry, Nanoseconds so_far, FunctionRef<bool()> is_called) {
  constexpr Nanoseconds pause_for_each_thread = 8, long_pause = 500;
  if (registry.settings.threads_without_a_core() != 0) return platform::yield_thread();
  const Nanoseconds least = pause_for_each_thread * (static_cast<float>(registry.settings.worker_count) - 1);
  spin_until(std::max(least, std::min(so_far / 16, long_pause)), is_called);
}

void serve(Thread& thread, const SchedulerStack::Terms& terms, WorkerWatch& watch) {
  SchedulerStack stack(thread, terms);
  const Levels allowed = levels_allowed_on(thread);
  const auto widen_if_stuck = [&] {
    if (terms.levels == allowed) return never;
    const Deadline next_check = watch.check(thread.slot->registry);
    stack.terms.levels = watch.are_stuck() ? allowed : terms.levels;
    return next_check;
  };
  while (!is_wanted_back(thread)) {
    bool has_work = search(thread);
    if (!has_work) {
      const Deadline next_trim =
          thread.is_worker || outline.workers == 0 ? time_to_trim(*thread.slot) : never;
      if (next_trim != never && now() >= next_trim) {
        stop_searching(thread);
        trim_if_due(*thread.slot);
        continue;
      }
      has_work = sleep(thread, std::min(widen_if_stuck(), next_trim));
    }
    if (watch.are_stuck()) widen_if_stuck();  // They may only have been idle.
    if (has_work && !is_wanted_back(thread)) go_to_work(thread);
    checkpoint();
  }
  start_searching(thread);
  stop_searching(thread);
}

}  // namespace weft::detail
