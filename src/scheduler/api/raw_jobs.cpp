// Submitting raw jobs, at once or when a counter reaches zero.
#include <algorithm>

#include "base/report.hpp"
#include "scheduler/api/raw_access.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/registry/memory.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "scheduler/wake/submit.hpp"

namespace weft {
namespace detail {
namespace {

/// Waits on a counter in place of a job. It counts as a member of its group meanwhile.
struct ZeroCallback : Waiter {
  jobs::Job job;
  Priority priority = Priority::normal;
  const CounterState* counter = nullptr;  // Only for comparing.
  Origin origin;
};

// Combining: of jobs that end together, the first counts them all off, and the others need not retry. The
// counter outlives every use of `ended`, since it has yet to be told of that job.
bool count_off(CounterState& counter) {
  return counter.ended.fetch_add(1) != 0 || countdown::add(counter.queue, -counter.ended.exchange(0), 0);
}

void count_in(CounterState& counter, std::size_t jobs, Priority priority, const Job* submitter) {
  if (submitter != nullptr && submitter->coroutine != 0) counter.coroutine = submitter->coroutine;
  const int others = countdown::count_of(counter.queue) != 0 ? +counter.least_urgent : -1;
  if (others < 0) counter.lent = Priority::background;  // A loan lasts until the count is zero.
  counter.least_urgent = std::max(others, static_cast<int>(priority));
  countdown::add(counter.queue, static_cast<std::int64_t>(jobs));
}

// The jobs are started by the calling job, or else for `callback`.
bool submit_raw(Fiber& self, Slot& own, std::span<const jobs::Job> jobs, Priority priority,
                CounterState* counter, std::source_location site, const ZeroCallback* callback = nullptr) {
  const Unfinished<Stage::under_way> submitting(self, own);
  if (!submitting.is_accepted(callback != nullptr ? Phase::drained : Phase::closed)) return false;
  if (counter != nullptr && !jobs.empty()) count_in(*counter, jobs.size(), priority, self.current->job);
  for (const jobs::Job& job : jobs) {
    RawJob& record = make_in<RawJob>(own, Work{run_raw_job, counter}, job, site, priority);
    if (callback != nullptr) {
      record.origin = callback->origin;
    } else {
      inherit_origin(record.origin, record.name, self.current->job);
    }
    if (record.origin.group != nullptr) record.origin.group->count_in();
    tell_observer([&](Observer& observer) {
      observer.submitted(self, &record);
      if (callback != nullptr) observer.depends(callback->counter, &record);
    });
    spawn(own, record, priority);
  }
  return true;
}

bool submit_callback(Fiber& self, const ZeroCallback& callback) {
  const EnterGuard guard(self);
  return guard &&
         submit_raw(self, guard.slot(), {&callback.job, 1}, callback.priority, nullptr, {}, &callback);
}

void fire_zero_callback(Waiter& waiter) {
  auto& callback = static_cast<ZeroCallback&>(waiter);
  const jobs::Job job = callback.job;
  GroupState* const group = callback.origin.group;
  const bool is_submitted = submit_callback(this_fiber(), callback);
  destroy_pooled(callback);
  if (!is_submitted) job.function(job.argument);
  if (group != nullptr) group->count_off();
}

}  // namespace

Work* run_raw_job(Work& work, Fiber& self, Priority) {
  auto& record = static_cast<RawJob&>(work);
  const Priority priority = record.priority;
  auto* const counter = static_cast<CounterState*>(record.group);
  {
    Job job{.label = &record.name, .origin = &record.origin, .group = counter};
    const EnteredJob entered(self, &job, priority);
    const ReportedUnit reported(self, [&] {
      return Unit{.id = &record, .name = record.name, .priority = priority, .group = counter};
    });
    record.function(record.argument);
    take_fault(job.fault);  // Nobody can look at it, so dropping it gives the warning.
  }

  Slot& own = *self.thread->slot;
  own.stats.jobs_run += 1;
  if (counter != nullptr && !count_off(*counter)) {
    abort_with(Misuse::counter_misuse, {"The end of ", named("job", record.name, record.origin.parent),
                                        " drives its counter below zero. ",
                                        "A job takes itself off its counter; do not decrement for it."});
  }
  if (record.origin.group != nullptr) record.origin.group->count_off();
  destroy_in(own, record);
  return nullptr;
}

}  // namespace detail

namespace jobs {

bool run(std::span<const Job> jobs, Priority priority, Counter* counter, std::source_location site) {
  using namespace detail;
  const Checkpoints checkpoints;
  detail::Fiber& self = this_fiber();
  const EnterGuard guard(self);
  return submit_raw(self, guard.slot_or_abort("run a job"), jobs, priority,
                    counter != nullptr ? &RawAccess::state_of(*counter) : nullptr, site);
}

bool run(std::span<const Job> jobs, Counter* counter, std::source_location site) {
  return run(jobs, detail::this_fiber().current->priority, counter, site);
}

void Counter::on_zero(void (*callback)(void* context), void* context, std::optional<Priority> priority) {
  const detail::Checkpoints checkpoints;
  detail::Fiber& self = detail::this_fiber();
  detail::EnterGuard(self).slot_or_abort("give a counter a callback");

  auto& waiter = detail::make_pooled<detail::ZeroCallback>();
  waiter.wake = detail::fire_zero_callback;
  waiter.counter = &state_;
  detail::inherit_origin(waiter.origin, waiter.job.name, self.current->job);
  if (waiter.origin.group != nullptr) waiter.origin.group->count_in();
  waiter.job = {callback, context, "on_zero"};
  waiter.priority = priority.value_or(self.current->priority);
  if (!detail::countdown::enlist(state_.queue, waiter)) detail::fire_zero_callback(waiter);
}

}  // namespace jobs
}  // namespace weft
