#include "scheduler/worker/find_work.hpp"

#include <mutex>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wake/timers.hpp"
#include "scheduler/worker/background.hpp"
#include "scheduler/worker/stall_watch.hpp"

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

void note_steal(Slot& own, const Slot& victim) {
  own.stats.steals += 1;
  tell_observer([&](Observer& observer) { observer.stole(own.index(), victim.index()); });
}

// Goes round the level's deques, or so many of them, from where it left off.
Work* take_in_turn(Slot& own, Level level, bool starts_jobs, unsigned most = ~0U, const JobDeque* but = nullptr) {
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
  // A backlog that keeps shrinking will soon be gone, and taking it in order keeps the pools' blocks in order.
  const std::int64_t backlog = queue.jobs.size();
  const bool is_shrinking =
      backlog < std::exchange(own.backlogs[static_cast<unsigned>(level)], backlog) - longest_streak / 2;
  Work* work = take_in_turn(own, level, starts_jobs, most_deques, is_shrinking ? &queue.jobs : nullptr);
  if (work == nullptr) work = take_oldest(queue.ready);
  return work == nullptr && starts_jobs && !is_shrinking ? take_oldest(queue.jobs) : work;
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

// While a loop is being dealt, a thief may be about to get a share of its own.
bool has_forks_to_steal(const LocalQueue& queue) {
  constexpr Nanoseconds time_to_deal = 2'500;
  return queue.forks.size() != 0 && Stopwatch(queue.forks.hints().dealt_at).elapsed() > time_to_deal;
}

// A thief that is in no hurry passes over a deque that another is at, and one that has not searched yet
// leaves a lone ready fiber alone: probe_for_work() judges that.
Work* steal_from(Thread& thread, Slot& victim, Level level, bool starts_jobs, bool is_thorough) {
  const auto take_from = [is_thorough](auto& deque, std::int64_t least, const auto& take) -> Work* {
    if (least != 0 && deque.size() < least) return nullptr;
    std::unique_lock lock(deque, std::defer_lock);
    return (is_thorough ? lock.lock(), true : lock.try_lock()) ? take(deque) : nullptr;
  };
  const auto oldest = [](auto& deque) { return deque.take_oldest(); };

  Slot& own = *thread.slot;
  if (&victim == &own) return nullptr;
  LocalQueue& queue = victim.queue(level);
  JobDeque& own_jobs = own.queue(level).jobs;
  Work* work = take_from(queue.ready, is_thorough || thread.searching ? 1 : 2, oldest);
  if (work == nullptr && starts_jobs && (is_thorough || has_forks_to_steal(queue)))
    work = take_from(queue.forks, 1, [](auto& forks) {
      forks.hints().depth += 1;
      return forks.take_oldest();
    });
  if (work == nullptr && starts_jobs && (is_thorough || !own.backoff.avoids(victim.position)) &&
      queue.jobs.size() != 0) {
    work = take_from(queue.jobs, 0, [&](JobDeque& jobs) { return jobs.steal_half(own_jobs); });
    if (!is_simulated()) own.backoff.note_attempt(victim.position, work != nullptr);
  }
  if (work == nullptr) return nullptr;

  const std::int64_t others = own_jobs.size();
  own.victim = victim.position;
  own.backoff.note_steal(others + 1);
  note_steal(own, victim);
  if (others != 0) {
    platform::full_fence();  // As in push().
    announce(own, level);
  }
  return work;
}

// Calls `visit` with the last victim and then with others, until it returns true: all of them, or a few from
// a random place on. A search of every queue by every idle thread would slow those that are busy.
template <class Visit>
bool visit_victims(Slot& own, bool is_thorough, const Visit& visit) {
  constexpr std::size_t few = 4;
  const std::span<Slot> slots = own.registry.slots();
  if (visit(slots[own.victim])) return true;
  std::size_t position = own.random(slots.size());
  for (std::size_t left = is_thorough ? slots.size() : std::min(few, slots.size()); left > 0; --left) {
    if (position != own.victim && visit(slots[position])) return true;
    if (++position == slots.size()) position = 0;
  }
  return false;
}

// The fork that is nested least is likely to be the largest. Fewer steals then mean fewer callers that wait.
Slot& with_largest_fork(Slot& own, Slot& victim, Level level) {
  constexpr std::size_t rivals = 8;
  constexpr unsigned shallow = 2;
  const std::span<Slot> slots = own.registry.slots();
  Slot* best = &victim;
  if (victim.queue(level).forks.size() == 0) return victim;
  unsigned least = victim.queue(level).forks.hints().depth;
  std::size_t position = own.random(slots.size());
  for (std::size_t left = std::min(rivals, slots.size()); left > 0 && least > shallow; --left) {
    const LocalQueue& queue = slots[position].queue(level);
    if (has_forks_to_steal(queue) && queue.forks.hints().depth < least) {
      best = &slots[position];
      least = queue.forks.hints().depth;
    }
    if (++position == slots.size()) position = 0;
  }
  return *best;
}

Work* steal(Thread& thread, Level level, bool starts_jobs, bool is_thorough) {
  if (!is_thorough && !thread.searching && !is_simulated() && thread.slot->backoff.should_search_first())
    return nullptr;
  Work* work = nullptr;
  visit_victims(*thread.slot, is_thorough, [&](Slot& victim) {
    Slot& chosen = is_thorough || !starts_jobs ? victim : with_largest_fork(*thread.slot, victim, level);
    return (work = steal_from(thread, chosen, level, starts_jobs, is_thorough)) != nullptr;
  });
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

bool owner_takes_it_soon(Thread& thread, const LocalQueue& queue) {
  StealBackoff& backoff = thread.slot->backoff;
  const std::int64_t head = queue.ready.head();
  spin_until(backoff.patience(), [&] { return thread.stack->is_calling(); });
  const bool taken = queue.ready.head() != head;
  backoff.note_patience(taken);
  return taken;
}

std::int64_t size_worth_a_steal(const Slot& thief, const Slot& victim, Level level) {
  const LocalQueue& queue = victim.queue(level);
  return queue.ready.size() + (has_forks_to_steal(queue) ? 1 : 0) +
         (thief.backoff.avoids(victim.position) ? 0 : queue.jobs.size());
}

bool look_for_work(Thread& thread, bool is_thorough) {
  Slot& own = *thread.slot;
  const Wanted wanted = wanted_by(thread, 1);
  for (Levels levels = wanted.ready(); levels != 0;) {
    const Level level = take_most_urgent(levels);
    const auto has_work = [&](const Slot& slot) {
      const LocalQueue& queue = slot.queue(level);
      const std::int64_t size = is_thorough || &slot == &own || !wanted.starts(level)
                                    ? queue.size(wanted.starts(level))
                                    : size_worth_a_steal(own, slot, level);
      if (size == 0) return false;
      if (&slot == &own) return true;
      if (!is_thorough && !is_simulated() && size == 1 && queue.ready.size() == 1 &&
          owner_takes_it_soon(thread, queue))
        return false;
      own.victim = slot.position;
      return true;
    };
    const auto has_work_or_post = [&](const Slot& slot) {
      return (wanted.starts(level) && own.queue(level).forks.size() != 0) || has_work(slot);
    };
    if (has_work(own) || visit_victims(own, is_thorough, has_work_or_post)) return true;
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
      if (found == nullptr) found = steal(thread, level, starts_jobs, levels != 0);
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

// Reading the clock costs as much as a tiny job, so among those it is read only now and then.
WEFT_NOINLINE void keep_time(Thread& thread) {
  constexpr unsigned tiny_jobs_in_a_row = 8;
  constexpr Nanoseconds time_for_tiny_jobs = 2'500;
  const std::uint64_t before = std::exchange(thread.clock, platform::ticks());
  const bool are_tiny = static_cast<float>(thread.clock - before) * nanoseconds_per_tick < time_for_tiny_jobs;
  thread.jobs_until_clock = are_tiny && !is_simulated() ? tiny_jobs_in_a_row : 1;

  // In bits of ticks. A slower counter only makes them rarer.
  constexpr unsigned a_few_microseconds = 13, about_a_millisecond = 21;
  const std::uint64_t changed = thread.clock ^ before;
  if (!are_tiny || changed >> a_few_microseconds != 0 || is_simulated()) timers::fire_due();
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
