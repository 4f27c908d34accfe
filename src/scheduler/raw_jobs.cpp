// Submitting raw jobs, at once or when a counter reaches zero.
#include "base/report.hpp"
#include "scheduler/countdown.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/memory.hpp"
#include "scheduler/raw_access.hpp"
#include "scheduler/submit.hpp"

namespace weft {
namespace detail {
namespace {

struct RawJob : Work {
  jobs::Job job;
};

/// Waits on a counter in place of a job.
struct ZeroCallback : Waiter {
  jobs::Job job;
  Priority priority = Priority::normal;
};

void call_raw(Fiber& fiber, const jobs::Job& raw, const void* id, const void* group, Priority band) {
  Job job{.name = raw.name, .group = group};
  const EnteredFrame frame(fiber, &job, band);
  const ReportedUnit reported(fiber, [&] { return Unit{Unit::Kind::job, id, raw.name, band, group}; });
  raw.function(raw.argument);
  take_fault(job.fault);  // Nobody can look at it, so dropping it gives the warning.
}

Work* run_raw_job(Work& work, Fiber& fiber, Priority band) {
  auto& record = static_cast<RawJob&>(work);
  auto* const counter = static_cast<WaitQueue*>(const_cast<void*>(record.group));
  call_raw(fiber, record.job, &record, counter, band);
  Slot& own = *fiber.thread->slot;
  own.stats.jobs_run += 1;
  const char* const name = record.job.name;
  destroy_in(own, record);
  if (counter != nullptr && !countdown::add(*counter, -1, 0)) {
    abort_with(Misuse::counter_misuse, {"The end of ", named("job", name), " drives its counter below zero. ",
                                        "A job takes itself off its counter; do not decrement for it."});
  }
  return nullptr;
}

RawJob& make_raw_job(Fiber& submitter, Slot& own, const jobs::Job& job, WaitQueue* counter) {
  RawJob& record = make_in<RawJob>(own, Work{run_raw_job, nullptr, counter}, job);
  tell_listener([&](Listener& listener) { listener.submitted(submitter, &record); });
  return record;
}

bool submit_raw(Fiber& self, std::span<const jobs::Job> jobs, Priority band, jobs::Counter* counter) {
  const Checkpoints checkpoints;
  const Lease lease(self);
  Slot& own = lease.slot_or_abort("run a job");
  if (!admit(self, own, jobs.size())) return false;
  if (jobs.empty()) return true;

  WaitQueue* const queue = counter != nullptr ? &RawAccess::queue_of(*counter) : nullptr;
  if (queue != nullptr) countdown::add(*queue, static_cast<std::int64_t>(jobs.size()));
  if (jobs.size() == 1) {
    push_job(own, make_raw_job(self, own, jobs.front(), queue), band);
    return true;
  }
  Chain<Work> records;
  for (const jobs::Job& job : jobs) records.push_back(make_raw_job(self, own, job, queue));
  push_burst(own, records, jobs.size(), band);
  return true;
}

bool submit_released(Fiber& self, const jobs::Job& job, Priority band) {
  const Lease lease(self);
  if (!lease || !admit(self, lease.slot(), 1, Phase::drained)) return false;
  push_job(lease.slot(), make_raw_job(self, lease.slot(), job, nullptr), band);
  return true;
}

void fire_zero_callback(Waiter& waiter) {
  auto& callback = static_cast<ZeroCallback&>(waiter);
  const jobs::Job job = callback.job;
  const Priority band = callback.priority;
  destroy_pooled(callback);
  if (!submit_released(this_fiber(), job, band)) job.function(job.argument);
}

}  // namespace
}  // namespace detail

namespace jobs {

bool run(std::span<const Job> jobs, Priority priority, Counter* counter) {
  return detail::submit_raw(detail::this_fiber(), jobs, priority, counter);
}

bool run(std::span<const Job> jobs, Counter* counter) {
  detail::Fiber& self = detail::this_fiber();
  return detail::submit_raw(self, jobs, self.frame->priority, counter);
}

void Counter::on_zero(void (*callback)(void* context), void* context, std::optional<Priority> priority) {
  const detail::Checkpoints checkpoints;
  detail::Fiber& self = detail::this_fiber();
  detail::Lease(self).slot_or_abort("give a counter a callback");
  auto& waiter = detail::make_pooled<detail::ZeroCallback>();
  waiter.wake = detail::fire_zero_callback;
  waiter.job = {callback, context, "on_zero"};
  waiter.priority = priority.value_or(self.frame->priority);
  if (!detail::countdown::enlist(queue_, waiter)) detail::fire_zero_callback(waiter);
}

}  // namespace jobs
}  // namespace weft
