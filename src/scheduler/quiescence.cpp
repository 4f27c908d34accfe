#include "scheduler/quiescence.hpp"

#include <optional>

#include "base/report.hpp"
#include "scheduler/core.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/queue_lock.hpp"
#include "scheduler/wait.hpp"

namespace weft::detail {
namespace {

// A waiter's tag is the progress at which it last found nothing under way, and was not satisfied.
constinit WaitQueue quiet_waiters;
constexpr std::int64_t never_looked = -1;

std::optional<Totals> current_totals(Fiber& self) {
  const Lease lease(self);
  return lease ? std::optional(read_totals(lease.slot().core)) : std::nullopt;
}

bool enlist_for_quiet(Fiber& self, Waiter& waiter, std::int64_t tag) {
  waiter.tag = tag;
  QueueLock(quiet_waiters).push_back(waiter);
  if (const Lease lease(self); lease) {
    note_quiet(lease.slot().core);
  } else {
    QueueLock(quiet_waiters).release_all();
  }
  return true;
}

}  // namespace

Totals read_totals(const Core& core) {
  // The ends are read before the beginnings. If the sums match, nothing was unfinished in between.
  std::uint64_t ended = 0, released = 0, begun = 0, held = 0;
  for (const Slot& slot : core.queues.slots()) {
    ended += slot.ledger.ended.read();
    released += slot.ledger.released.read();
  }
  for (const Slot& slot : core.queues.slots()) {
    begun += slot.ledger.begun.read();
    held += slot.ledger.held.read();
  }
  return {begun - ended, held - released, ended + released};
}

void note_quiet(const Core& core) {
  // Pairs with itself: of a waiter that enlists and the threads that end the last jobs, the last to pass here
  // sees all the others.
  platform::full_fence();
  if (!has_waiters(quiet_waiters)) return;
  const Totals totals = read_totals(core);
  if (totals.under_way != 0) return;
  const auto progress = static_cast<std::int64_t>(totals.progress);
  QueueLock(quiet_waiters).release_if([&](const Waiter& waiter) { return waiter.tag != progress; });
}

void wait_until_quiet(Fiber& self, FunctionRef<bool(bool any_held)> is_enough) {
  while (const std::optional<Totals> totals = current_totals(self)) {
    const bool at_rest = totals->under_way == 0;
    if (at_rest && is_enough(totals->held != 0)) return;
    const std::int64_t tag = at_rest ? static_cast<std::int64_t>(totals->progress) : never_looked;
    wait(self, {WaitReason::Kind::all_jobs},
         [&](Waiter& waiter) { return enlist_for_quiet(self, waiter, tag); });
  }
}

void forget_quiet_waiters() {
  QueueLock lock(quiet_waiters);
  while (Waiter* const waiter = lock.front()) lock.remove(*waiter);
}

void require_outside_jobs(const Fiber& self, const char* call) {
  if (self.frame->job == nullptr && !self.pooled && self.forks == 0) return;
  abort_with(Misuse::wait_misuse,
             {self.frame->job != nullptr ? describe(self.frame->job) : "A piece of a loop or join", " calls ",
              call, ", and so would wait for itself. Wait for a Scope, a handle or a counter there."});
}

}  // namespace weft::detail

void weft::wait_all() {
  detail::checkpoint();
  detail::Fiber& self = detail::this_fiber();
  detail::require_outside_jobs(self, "wait_all");
  detail::wait_until_quiet(self, [](bool any_held) { return !any_held; });
  detail::report_lost_failures(detail::Occasion::wait_all);
}
