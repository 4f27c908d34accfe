#include "scheduler/submit.hpp"

#include <algorithm>

#include "scheduler/quiescence.hpp"
#include "scheduler/timers.hpp"

namespace weft::detail {
namespace {

// Each woken thread wakes this many more if there is work left, so a burst spreads in logarithmic time and
// its submitter makes few system calls.
constexpr unsigned wake_fan_out = 2;

void wake_threads(Slot& own, unsigned count, std::size_t end_position) {
  for (; count > 0; --count) {
    const auto position = own.core.idle.rouse_any(static_cast<unsigned>(end_position));
    if (!position) return;
    own.stats.wakeups += 1;
    if (Thread* const thread = own.core.queues.all_slots()[*position].thread) thread->unpark();
  }
}

void wake_any(Slot& own, unsigned count) { wake_threads(own, count, own.core.queues.slots().size()); }

// A searcher cannot be counted on for background work, since it may be a plain thread.
void wake_for_background(Slot& own, unsigned jobs) {
  const auto turns = static_cast<unsigned>(own.core.background_turns.value());
  wake_threads(own, std::min(jobs, turns), 1 + own.core.settings.worker_count);
}

Chain<Work> split_off(Chain<Work>& jobs, std::size_t count) {
  Chain<Work> share;
  for (; count > 0; --count) share.push_back(*jobs.pop_front());
  return share;
}

}  // namespace

void wake_for(Slot& own, Priority band, unsigned jobs) {
  jobs = std::min(jobs, wake_fan_out);
  if (band == Priority::background && own.core.settings.keeps_background_apart()) {
    wake_for_background(own, jobs);
  } else {
    wake_any(own, jobs);
  }
}

WEFT_NOINLINE void announce_in_full(Slot& own, Priority band, unsigned jobs) {
  Core& core = own.core;
  own.fence.pass();  // Pairs with RunQueues::synchronise(): a sleeper sees our push, or we see the sleeper.
  core.queues.activate(band);
  const IdleCounts idle = core.idle.counts();
  if (idle.needs_wake() || (band == Priority::background && idle.sleeping() > 0)) [[unlikely]] {
    wake_for(own, band, jobs);
  }
}

void pass_the_wake_on(Slot& own) {
  Core& core = own.core;
  platform::full_fence();  // Pairs with a sleeper's synchronise(): it sees what we gave up, or we see it.
  if (core.idle.counts().sleeping() == 0) return;
  core.queues.synchronise(own);

  const Bands apart = core.settings.keeps_background_apart() ? bit_of(Priority::background) : 0;
  const Bands active = core.queues.active_bands();
  if (core.idle.counts().needs_wake()) {
    const unsigned jobs = core.queues.count({active & ~apart, active & ~apart}, wake_fan_out);
    wake_any(own, std::max(jobs, timers::need_a_watcher() ? 1U : 0U));
  }
  if ((active & apart) != 0) wake_for_background(own, core.queues.count({apart, apart}, wake_fan_out));
}

void push_job_to_full_lane(Slot& own, Work& job, Priority band) {
  own.jobs[band].push(job);
  own.fence_pace.note_window(own.fence, lane_batch);
  announce(own, band);
}

void push_burst(Slot& own, Chain<Work> jobs, std::size_t count, Priority band) {
  // A busy worker gets no share: it would lie there while this thread went on to start unrelated work.
  const std::size_t share = std::max<std::size_t>(count / (own.core.settings.worker_count + 1), 1);
  std::size_t left = count;
  for (Slot& worker : own.core.worker_slots()) {
    if (left <= share) break;
    if (&worker == &own || !worker.idle) continue;
    own.jobs[band].send(split_off(jobs, share), static_cast<std::int64_t>(share), worker.jobs[band]);
    left -= share;
  }
  while (Work* const job = jobs.pop_front()) own.jobs[band].push(*job);
  announce(own, band, count > 1 ? wake_fan_out : 1);
}

void refuse(Slot& own, std::size_t count) {
  own.ledger.ended.add(count);
  note_quiet(own.core);
}

}  // namespace weft::detail
