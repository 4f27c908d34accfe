#include "scheduler/find_work.hpp"

#include <array>

#include "scheduler/background.hpp"
#include "scheduler/steal.hpp"

namespace weft::detail {
namespace {

// Where work of one band can be, in the order that a thread normally looks.
enum class Source { own_ready, own_jobs, others_ready, others_jobs };
constexpr unsigned source_count = 4;

// The last fiber goes to the least urgent jobs, which may be what the parked ones are waiting for. Background
// jobs do not need it while every turn is taken: whoever has one has a fiber too.
Bands least_urgent_jobs(const Thread& thread) {
  const Core& core = thread.slot->core;
  const bool turns_are_taken =
      core.settings.keeps_background_apart() && !thread.holds_turn && core.background_turns.value() == 0;
  for (Bands bit = bit_of(turns_are_taken ? Priority::low : Priority::background); bit != 0; bit >>= 1) {
    if (core.queues.has({.jobs = bit})) return bit;
  }
  return 0;
}

Wanted wanted_by(const Thread& thread, std::size_t fibers_needed) {
  const Core& core = thread.slot->core;
  Bands bands = core.queues.active_bands();
  if ((bands & bit_of(Priority::background)) != 0 && !may_run_background(thread)) {
    bands &= ~bit_of(Priority::background);
  }
  if (!core.fibers.is_at_limit()) [[likely]] {
    return {bands, bands};
  }
  const std::size_t free = core.fibers.free_count();
  if (free > fibers_needed) return {bands, bands};
  return {bands, free == fibers_needed ? bands & least_urgent_jobs(thread) : 0};
}

Wanted wanted_now(const Thread& thread, HasFiber has_fiber) {
  const Wanted wanted = wanted_by(thread, 0);
  return {wanted.ready, has_fiber == HasFiber::yes ? wanted.jobs : 0};
}

// Scanning a band that has stayed empty is a waste, but so is switching it off and on all the time.
void note_empty(Slot& own, Bands bands) {
  constexpr unsigned misses_to_deactivate = 32;
  while (bands != 0) {
    const Priority band = take_most_urgent(bands);
    if (++own.misses[band] % misses_to_deactivate != 0) continue;
    if (!own.core.queues.deactivate(band, own)) announce(own, band);
  }
}

Work* take_own_ready(Slot& own, Priority band) {
  ReadyLane& lane = own.ready[band];
  if (lane.deque.size() <= 0 && lane.has_overflowed() && lane.refill_from(lane) != 0) announce(own, band);
  return lane.take_from_deque();
}

Work* take_from(Thread& thread, Wanted wanted, Priority band, Source source) {
  const bool jobs_too = (wanted.jobs & bit_of(band)) != 0;
  switch (source) {
    case Source::own_ready: return take_own_ready(*thread.slot, band);
    case Source::own_jobs: return jobs_too ? take_own_job(*thread.slot, band) : nullptr;
    case Source::others_ready: return steal_ready(thread, band);
    case Source::others_jobs: return jobs_too ? steal_job(thread, band, Pacing::yes) : nullptr;
  }
  return nullptr;
}

Work* take_from_sources(Thread& thread, Wanted wanted, Priority band, unsigned first_source) {
  for (unsigned i = 0; i < source_count; ++i) {
    const auto source = static_cast<Source>((first_source + i) % source_count);
    if (Work* const work = take_from(thread, wanted, band, source)) return work;
  }
  return nullptr;
}

Work* take_background(Thread& thread, Wanted wanted, unsigned first_source) {
  constexpr Bands bit = bit_of(Priority::background);
  const bool had_turn = thread.holds_turn;
  if (!had_turn && !(thread.slot->core.queues.has({bit, wanted.jobs & bit}) && take_turn(thread)))
    return nullptr;
  Work* const work = take_from_sources(thread, wanted, Priority::background, first_source);
  if (work == nullptr && !had_turn) give_up_turn(thread);
  return work;
}

Found take_from_band(Thread& thread, Wanted wanted, Priority band, unsigned first_source) {
  Work* const work = band == Priority::background ? take_background(thread, wanted, first_source)
                                                  : take_from_sources(thread, wanted, band, first_source);
  if (work == nullptr) return {};
  stop_searching(thread);
  // Others may have gone to sleep because the last fiber was being kept for this job.
  if (thread.slot->core.fibers.is_at_limit()) pass_the_wake_on(*thread.slot);
  return {work, band};
}

// Takes the thread's oldest job where it would have taken its newest.
void turn_own_jobs_over(Slot& own, Priority band) {
  JobLane& lane = own.jobs[band];
  if (lane.deque.take_oldest(1, [&](Work& oldest) { lane.push(oldest); })) announce(own, band);
}

// What the full search would come to in the usual case, in a fraction of the steps.
Work* take_usual_job(Thread& thread) {
  Slot& own = *thread.slot;
  const bool is_usual = !thread.searching && !is_seam_in_use() && !own.core.fibers.is_at_limit() &&
                        (own.core.queues.active_bands() & bit_of(Priority::high)) == 0 &&
                        own.ready[Priority::normal].looks_empty();
  return is_usual ? take_own_job(own, Priority::normal) : nullptr;
}

unsigned perturb(Slot& own, Priority band) {
  if (!is_perturbed(own.core, 2)) return 0;
  for (unsigned turns = choose(4); turns > 0; --turns) turn_own_jobs_over(own, band);
  return choose(source_count);
}

}  // namespace

bool sees_work(const Thread& thread) { return thread.slot->core.queues.has(wanted_by(thread, 1)); }

Found find_work(Thread& thread, HasFiber has_fiber) {
  timers::fire_due();
  if (Work* const job = has_fiber == HasFiber::yes ? take_usual_job(thread) : nullptr)
    return {job, Priority::normal};
  const Wanted wanted = wanted_now(thread, has_fiber);
  for (Bands left = wanted.ready; left != 0;) {
    const Priority band = take_most_urgent(left);
    const Found found =
        take_from_band(thread, wanted, band, is_seam_in_use() ? perturb(*thread.slot, band) : 0);
    if (found.work == nullptr) continue;
    note_empty(*thread.slot, wanted.jobs & more_urgent_than(band));
    return found;
  }
  return {};
}

Found find_work_fairly(Thread& thread, HasFiber has_fiber) {
  timers::fire_due();
  const Wanted wanted = wanted_now(thread, has_fiber);
  const unsigned round = thread.slot->yields++ + choose(band_count * source_count);
  for (unsigned i = 0; i < band_count; ++i) {
    const auto band = static_cast<Priority>((round + i) % band_count);
    if ((wanted.ready & bit_of(band)) == 0) continue;
    const Found found = take_from_band(thread, wanted, band, static_cast<unsigned>(round / band_count));
    if (found.work != nullptr) return found;
  }
  stop_searching(thread);
  return {};
}

Work* take_any_job(Thread& thread, Priority band) {
  Work* const own = take_own_job(*thread.slot, band);
  return own != nullptr ? own : steal_job(thread, band, Pacing::no);
}

WEFT_NOINLINE Work* refill_and_take_own_job(Slot& own, Priority band) {
  JobLane& lane = own.jobs[band];
  Work* job = nullptr;
  while (job == nullptr && !lane.inbox.is_empty() && lane.refill_from(lane) != 0) {
    announce(own, band);
    job = lane.deque.pop(own.fence);
  }
  return job;
}

bool is_called_home(Thread& thread) {
  const Home* const home = thread.home;
  if (home != nullptr && home->runs_one_job()) return false;  // The mark is kept for the home beneath.
  if (!thread.was_unparked.exchange(false) || thread.is_worker || home == nullptr || !home->is_calling())
    return false;
  thread.was_unparked = true;
  return true;
}

bool has_reason_to_step_aside(const Fiber& fiber, Priority band) {
  Thread& thread = *fiber.thread;
  Slot& own = *thread.slot;
  timers::fire_due();
  if (fiber.pooled && !thread.is_worker && thread.home->is_calling()) return true;
  const Bands urgent = own.core.queues.active_bands() & more_urgent_than(band);
  if (urgent == 0) return false;
  if (own.core.queues.has({urgent, urgent})) return !own.core.fibers.is_at_limit();
  note_empty(own, urgent);
  return false;
}

}  // namespace weft::detail
