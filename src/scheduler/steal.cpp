#include "scheduler/steal.hpp"

#include <utility>

#include "scheduler/home.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/submit.hpp"

namespace weft::detail {
namespace {

// Starts with the victim that last had something, or with the thief's neighbour, so that thieves spread out.
template <class TakeFrom>
Work* try_each_victim(Slot& own, const TakeFrom& take_from) {
  const std::span<Slot> slots = own.core.queues.slots();
  const auto count = static_cast<unsigned>(slots.size());
  unsigned position = own.last_victim != 0 ? own.last_victim : own.position;
  if (is_seam_in_use()) position = choose(count);
  for (unsigned left = count; left > 0; --left, position = position + 1 < count ? position + 1 : 0) {
    Slot& victim = slots[position];
    Work* const work = &victim != &own ? take_from(victim) : nullptr;
    if (work == nullptr) continue;
    own.last_victim = position;
    own.stats.steals += 1;
    tell_listener([&](Listener& listener) { listener.stole(own.index(), victim.index()); });
    return work;
  }
  return nullptr;
}

// The thief counts as searching meanwhile, so that its victim does not wake others in its place.
void hold_off(Thread& thread, Nanoseconds time) {
  start_searching(thread);
  spin_until(time, [&] { return thread.home->is_calling(); });
}

bool may_hold_off(const Thread& thread) { return !is_simulated() && !thread.home->runs_one_job(); }

bool owner_takes_it_soon(Thread& thread, const ReadyLane& lane) {
  StealPace& pace = thread.slot->steal_pace;
  const std::int64_t position = lane.deque.oldest_position();
  hold_off(thread, pace.patience());
  const bool taken = lane.deque.oldest_position() != position;
  pace.note_patience(taken);
  return taken;
}

bool owner_is_at_it(Thread& thread, const JobLane& lane) {
  const auto ends = [&] { return std::pair(lane.deque.oldest_position(), lane.deque.newest_position()); };
  const auto before = ends();
  hold_off(thread, BacklogPace::patrol);
  return ends() != before;
}

// A thief that left a backlog alone would go on to such work, and might then be gone for long.
bool has_less_urgent_work(const RunQueues& queues, Priority band) {
  const Bands bands = queues.active_bands() & less_urgent_than(band);
  return bands != 0 && queues.has({bands, bands});
}

Work* steal_batch(Slot& own, JobLane& lane, Priority band) {
  const Stopwatch fetching;
  const std::int64_t jobs = own.jobs[band].refill_from(lane);
  if (jobs == 0) return nullptr;
  own.backlog_pace.note_batch(lane, jobs, fetching.elapsed());
  announce(own, band);
  return own.jobs[band].deque.pop(own.fence);
}

}  // namespace

Work* steal_job(Thread& thread, Priority band, Pacing pacing) {
  Slot& own = *thread.slot;
  return try_each_victim(own, [&](Slot& victim) -> Work* {
    JobLane& lane = victim.jobs[band];
    if (lane.looks_empty()) return nullptr;
    const bool is_paced = pacing == Pacing::yes && may_hold_off(thread);
    if (is_paced && lane.inbox.is_empty() && own.backlog_pace.keeps_away_from(lane) &&
        owner_is_at_it(thread, lane) && !has_less_urgent_work(own.core.queues, band))
      return nullptr;
    Work* job = lane.inbox.is_empty() ? nullptr : steal_batch(own, lane, band);
    if (job != nullptr) return job;

    if (const Nanoseconds delay = is_paced ? own.steal_pace.delay_for(lane) : 0; delay > 0)
      hold_off(thread, delay);
    while (job == nullptr && lane.deque.size() > 0) job = lane.deque.steal(victim.fence);
    own.steal_pace.note_steal(lane);
    return job;
  });
}

Work* steal_ready(Thread& thread, Priority band) {
  Slot& own = *thread.slot;
  return try_each_victim(own, [&](Slot& victim) -> Work* {
    ReadyLane& lane = victim.ready[band];
    if (lane.looks_empty()) return nullptr;
    if (lane.has_overflowed() && own.ready[band].refill_from(lane) != 0) {
      announce(own, band);
      return own.ready[band].take_from_deque();
    }
    if (lane.deque.size() <= 1 && may_hold_off(thread) && owner_takes_it_soon(thread, lane)) return nullptr;
    Work* fiber = nullptr;
    while (fiber == nullptr && lane.deque.size() > 0) fiber = lane.deque.steal(victim.fence);
    return fiber;
  });
}

}  // namespace weft::detail
