#include "scheduler/worker/find_work.hpp"

#include <chrono>
#include <mutex>

#include "scheduler/wake/timers.hpp"
#include "scheduler/worker/background.hpp"
#include "scheduler/worker/stall_watch.hpp"
#include "scheduler/worker/steal.hpp"

namespace weft::detail {
namespace {

/// The levels at which a thread may resume fibers, and those at which it may start jobs.
class Wanted {
 public:
  Wanted(Levels ready, Levels jobs) : bits_(ready | jobs << level_count) {}

  Levels ready() const { return bits_ & all_levels; }
  Levels jobs() const { return bits_ >> level_count; }
  bool starts(Level level) const { return (jobs() & bit_of(level)) != 0; }

 private:
  unsigned bits_;  // One word, since g++ would store two halves and then stall on loading both.
};

// The last fiber goes to the least urgent jobs, which may be what the parked ones are waiting for. Background
// jobs do not need it while every permit is taken: whoever has one has a fiber too.
Levels least_urgent_jobs(const Thread& thread) {
  const Registry& registry = thread.slot->registry;
  const bool has_permits =
      !keeps_background_apart() || thread.holds_permit || registry.background_permits.value() > 0;
  for (Levels bit = bit_of(has_permits ? Level::background : Level::low); bit != 0; bit >>= 1U) {
    if (registry.count_work(bit, ~0U) > registry.count_work(bit, ~0U, false)) return bit;
  }
  return 0;
}

WEFT_ALWAYS_INLINE Wanted wanted_by(const Thread& thread, std::size_t fibers_needed) {
  const Registry& registry = thread.slot->registry;
  Levels levels = registry.active_levels() & thread.stack->terms.levels;
  if ((levels & bit_of(Level::background)) != 0 && !could_get_permit(thread))
    levels &= before(Level::background);
  if (!registry.fibers.is_at_limit()) [[likely]] {
    return {levels, levels};
  }
  const std::size_t free = registry.fibers.free_count();
  if (free > fibers_needed) return {levels, levels};
  return {levels, free == fibers_needed ? levels & least_urgent_jobs(thread) : 0};
}

template <std::int64_t Capacity>
WEFT_NOINLINE Work* lock_and_take_oldest(StealDeque<Capacity>& deque) {
  const std::lock_guard lock(deque);
  return deque.take_oldest();
}

template <std::int64_t Capacity>
WEFT_ALWAYS_INLINE Work* take_oldest(StealDeque<Capacity>& deque) {
  return deque.size() != 0 ? lock_and_take_oldest(deque) : nullptr;
}

// Goes round the level's deques, or so many of them, from where it left off.
Work* take_in_turn(Slot& own, Level level, bool starts_jobs, unsigned most = ~0U,
                   const JobDeque* but = nullptr) {
  constexpr unsigned deques_per_slot = 3;
  const std::span<Slot> slots = own.registry.slots();
  const auto deques = static_cast<unsigned>(slots.size()) * deques_per_slot;
  own.streaks[static_cast<unsigned>(level)] = 0;
  unsigned& next = own.next_in_turn[static_cast<unsigned>(level)];
  next += choose(deques);
  for (unsigned left = std::min(deques, most); left > 0; --left) {
    next = next + 1 < deques ? next + 1 : (next + 1) % deques;
    Slot& victim = slots[next / deques_per_slot];
    LocalQueue& queue = victim.queue(level);
    const unsigned which = next % deques_per_slot;
    if ((which != 0 && !starts_jobs) || (which == 2 && &queue.jobs == but)) continue;
    Work* const work = which == 0   ? take_oldest(queue.ready)
                       : which == 1 ? take_oldest(queue.forks)
                                    : take_oldest(queue.jobs);
    if (work == nullptr) continue;
    if (&victim != &own) note_steal(own, victim);
    return work;
  }
  return nullptr;
}

// Among many threads, a whole round would cost more than the streak that it ends.
Work* take_overdue(Slot& own, Level level, bool starts_jobs) {
  constexpr unsigned most_deques = 12;
  LocalQueue& queue = own.queue(level);
  // A backlog that keeps reaching new lows will soon be gone. Taking it in order keeps the pools in order.
  std::int64_t& lowest = own.backlogs[static_cast<unsigned>(level)];
  const std::int64_t backlog = queue.jobs.size();
  const bool is_shrinking = backlog < lowest - longest_streak / 2;
  Work* work = take_in_turn(own, level, starts_jobs, most_deques, is_shrinking ? &queue.jobs : nullptr);
  if (work == nullptr) work = take_oldest(queue.ready);
  if (work == nullptr && starts_jobs && !is_shrinking) work = take_oldest(queue.jobs);
  if (is_shrinking || queue.jobs.size() < backlog) lowest = backlog;  // Or its oldest has had a turn.
  return work;
}

// So that under a driver any of a thread's jobs may be its oldest.
void turn_own_jobs_over(Slot& own, Level level) {
  JobDeque& jobs = own.queue(level).jobs;
  for (unsigned turns = choose(4); turns > 0; --turns) {
    if (Work* const oldest = take_oldest(jobs)) push(own, jobs, *oldest, level);
  }
}

WEFT_ALWAYS_INLINE Work* take_own(LocalQueue& queue, bool starts_jobs) {
  Work* work = take_oldest(queue.ready);
  if (work == nullptr && starts_jobs) work = queue.forks.pop();
  if (work == nullptr && starts_jobs) work = queue.jobs.pop();
  return work;
}

// Scanning a level that has stayed empty is a waste, but so is switching it off and on all the time.
void note_empty(Slot& own, Levels levels) {
  constexpr unsigned misses_to_deactivate = 32;
  while (levels != 0) {
    const Level level = take_most_urgent(levels);
    if (++own.misses[static_cast<unsigned>(level)] % misses_to_deactivate == 0) deactivate(own, level);
  }
}

// Calls `take()`, with a permit if the level needs one.
template <class Take>
WEFT_ALWAYS_INLINE Work* take_at(Thread& thread, Level level, Wanted wanted, const Take& take) {
  const bool needs_permit = level == Level::background && !thread.holds_permit;
  if (needs_permit &&
      !(thread.slot->registry.has_work(bit_of(level), wanted.starts(level)) && take_permit(thread)))
    return nullptr;
  Work* const work = take();
  if (needs_permit && work == nullptr) give_up_permit(thread);
  return work;
}

bool look_for_work(Thread& thread, bool is_thorough) {
  const Wanted wanted = wanted_by(thread, 1);
  for (Levels levels = wanted.ready(); levels != 0;) {
    const Level level = take_most_urgent(levels);
    if (look_for_victim(thread, {level, wanted.starts(level), is_thorough})) return true;
  }
  return false;
}

}  // namespace

Found find_work(Thread& thread, HasFiber has_fiber) {
  Slot& own = *thread.slot;
  const Wanted wanted = wanted_by(thread, 0);
  for (Levels levels = wanted.ready(); levels != 0;) {
    const Level level = take_most_urgent(levels);
    const bool starts_jobs = has_fiber == HasFiber::yes && wanted.starts(level);
    Work* const work = take_at(thread, level, wanted, [&] {
      if (is_perturbed(own, 2)) {
        turn_own_jobs_over(own, level);
        return take_in_turn(own, level, starts_jobs);
      }
      Work* found = is_streak_over(own, level) ? take_overdue(own, level, starts_jobs) : nullptr;
      if (found == nullptr) found = take_own(own.queue(level), starts_jobs);
      // Before it settles for less urgent work, it makes sure that there is none of this level.
      if (found == nullptr) found = steal(thread, {level, starts_jobs, levels != 0});
      if (found != nullptr) may_extend_streak(own, level);
      return found;
    });
    if (work == nullptr) continue;
    note_empty(own, wanted.jobs() & before(level));
    return {work, level};
  }
  return {};
}

Found find_oldest_work(Thread& thread, HasFiber has_fiber, Level first) {
  const Wanted wanted = wanted_by(thread, 0);
  for (Levels levels : {wanted.ready() & ~before(first), wanted.ready() & before(first)}) {
    while (levels != 0) {
      const Level level = take_most_urgent(levels);
      const bool starts_jobs = has_fiber == HasFiber::yes && wanted.starts(level);
      const auto take = [&] { return take_in_turn(*thread.slot, level, starts_jobs); };
      if (Work* const work = take_at(thread, level, wanted, take)) return {work, level};
    }
  }
  return {};
}

Work* take_overdue(Thread& thread, Level level) {
  return take_overdue(*thread.slot, level, wanted_by(thread, 0).starts(level));
}

bool has_a_post(const Thread& thread) {
  const Slot& own = *thread.slot;
  for (Levels levels = own.registry.active_levels() & before(Level::background); levels != 0;) {
    if (own.queue(take_most_urgent(levels)).forks.size() != 0) return true;
  }
  return false;
}

bool probe_for_work(Thread& thread) { return look_for_work(thread, false); }
bool sees_work(Thread& thread) { return look_for_work(thread, true); }

// Reading the clock costs as much as a tiny job, so among those it is read only now and then. But the next
// jobs may be long ones, so not while a timer is near.
WEFT_NOINLINE void keep_time(Thread& thread) {
  constexpr unsigned tiny_jobs_in_a_row = 16;
  constexpr Nanoseconds time_for_tiny_jobs = 2'500;
  constexpr std::chrono::seconds soon{1};
  // In bits of ticks. A slower counter only makes them rarer.
  constexpr unsigned a_few_microseconds = 13, about_a_millisecond = 21;

  const std::uint64_t before = std::exchange(thread.clock, platform::ticks());
  const std::uint64_t changed = thread.clock ^ before;
  const bool are_tiny =
      static_cast<float>(thread.clock - before) * nanoseconds_per_tick < time_for_tiny_jobs &&
      !is_simulated();
  if (!are_tiny || changed >> a_few_microseconds != 0) {
    const Deadline earliest = timers::earliest();
    const Deadline time = earliest != never ? now() : Deadline();
    thread.has_timer_near = earliest < time + soon;
    if (earliest != never) timers::fire_until(time);
  }
  thread.jobs_until_clock = are_tiny && !thread.has_timer_near ? tiny_jobs_in_a_row : 1;
  if (changed >> about_a_millisecond != 0) watch_while_busy(thread);
}

WEFT_NOINLINE bool finds_more_urgent_work(Slot& own, Level level) {
  const Levels urgent = own.registry.active_levels() & before(level) & own.thread.load()->stack->terms.levels;
  if (own.registry.has_work(urgent)) return !own.registry.fibers.is_short();
  note_empty(own, urgent);
  return false;
}

bool has_plenty_of_fibers(const Registry& registry) {
  constexpr std::size_t plenty = 4;
  constexpr unsigned simulated_fibers = 256;  // A simulation makes its fibers only as it needs them.
  return registry.fibers.shared_count() >= plenty ||
         (is_simulated() && registry.fibers.size() < simulated_fibers);
}

}  // namespace weft::detail
