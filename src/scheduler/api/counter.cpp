// jobs::Counter.
#include <algorithm>
#include <string>

#include "base/report.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/memory.hpp"
#include "scheduler/wait/lender.hpp"
#include "scheduler/wait/take_back.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "weft/jobs.hpp"

namespace weft::jobs {
namespace {

using detail::countdown::max_count;

[[noreturn]] void abort_out_of_range(const char* action, std::int64_t amount) {
  detail::abort_with(
      detail::Misuse::counter_misuse,
      {describe(detail::this_fiber().current->job), action, std::to_string(amount),
       ", which would take it below zero or above 2^59. Add to a counter before handing out ",
       "the work that decrements it, and do not decrement for jobs that jobs::run has counted."});
}

bool try_add(detail::CounterState& counter, std::int64_t amount) {
  const detail::Checkpoints checkpoints({"changes a counter"});
  if (amount < 0) detail::report_signal(detail::WaitReason::Kind::counter, &counter);
  return amount >= -max_count && amount <= max_count && detail::countdown::add(counter.queue, amount, 0);
}

void lend_to_raw_jobs(void* object, detail::Lender& lender) {
  auto& counter = *static_cast<detail::CounterState*>(object);
  if (static_cast<int>(lender.priority()) >= counter.least_urgent || !lender.mark(counter)) return;
  lender.promote_members(static_cast<Priority>(+counter.least_urgent), counter);
  lender.reach_started();
}

detail::WaitReason reason_for(const detail::Fiber& self, detail::CounterState& counter) {
  const int least_urgent = counter.least_urgent;
  const Priority own = urgency_of(*self.current.get());
  return {detail::WaitReason::Kind::counter, &counter, nullptr,
          least_urgent >= 0 ? std::min(own, static_cast<Priority>(least_urgent)) : own, lend_to_raw_jobs};
}

/// Holds a waiter's place while that runs jobs, so that it cannot miss a zero which is raised again at once.
struct Placeholder : detail::Waiter {
  Placeholder() {
    wake = [](Waiter& self) { static_cast<Placeholder&>(self).saw_zero = true; };
  }

  detail::Atomic<bool> saw_zero{false};
};

void help_to_zero(detail::Fiber& self, detail::CounterState& counter) {
  using namespace detail;
  require_not_own_group(self, &counter);
  WaitQueue& queue = counter.queue;
  Placeholder placeholder;
  if (!countdown::enlist(queue, placeholder)) return;
  const auto is_over = [&] { return placeholder.saw_zero || countdown::count_of(queue) == 0; };
  if (static_cast<int>(known_urgency(self)) < counter.least_urgent) {
    Lender lender(self, known_urgency(self));
    lend_to_raw_jobs(&counter, lender);
  }
  take_back(self, &counter, level_for(&counter, self.current->priority), is_over);

  bool relieved = false;
  if (!is_over()) {
    wait(self, reason_for(self, counter), [&](Waiter& waiter) {
      QueueLock lock(queue);
      relieved = lock.remove(placeholder);
      return relieved && countdown::enlist(lock, waiter, 0);
    });
  }
  // Whoever has released the placeholder is about to touch it.
  for (Backoff backoff; !relieved && !placeholder.saw_zero; backoff.pause()) checkpoint();
}

void wait_for_target(detail::Fiber& self, detail::CounterState& counter, std::int64_t target) {
  if (target == 0) return help_to_zero(self, counter);
  // This wait may end without any one job, so none may be put on top of it.
  detail::wait(self, reason_for(self, counter), [&](detail::Waiter& waiter) {
    return detail::countdown::enlist(counter.queue, waiter, target);
  });
}

void count_counters(std::int64_t change) {
  const detail::EnterGuard guard(detail::this_fiber());
  if (guard) guard.slot().stats.counters += change;
}

}  // namespace

Counter::Counter(std::int64_t value)
    : state_(value >= 0 && value <= max_count ? detail::countdown::value_for(value) : 0) {
  if (value < 0 || value > max_count) abort_out_of_range(" starts a counter at ", value);
}

std::int64_t Counter::value() const {
  detail::checkpoint({"reads a counter"});
  return detail::countdown::count_of(state_.queue);
}

void Counter::add(std::int64_t n) {
  if (!try_add(state_, n)) abort_out_of_range(" raises a counter by ", n);
}

void Counter::decrement(std::int64_t n) {
  if (n < -max_count || !try_add(state_, -n)) abort_out_of_range(" decrements a counter by ", n);
}

void Counter::wait(std::int64_t target) {
  if (target < 0) abort_out_of_range(" waits for a counter to reach ", target);
  if (value() > target) wait_for_target(detail::this_fiber(), state_, target);
  detail::report_awaited(detail::WaitReason::Kind::counter, &state_);
}

Counter* allocate_counter(std::int64_t value) {
  count_counters(1);
  return &detail::make_pooled<Counter>(value);
}

void free_counter(Counter* counter) {
  if (counter == nullptr) return;
  count_counters(-1);
  detail::destroy_pooled(*counter);
}

}  // namespace weft::jobs
