#include "flow/completion/lending.hpp"

#include <algorithm>
#include <utility>

#include "flow/completion/edges.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

// They grow under a queue's lock, so the guest slot's must have been taken first, by an EnterGuard.
using Completions = PoolVector<Ref<Completion>>;

Priority loan_of(const Completion& job) {
  return std::min<Priority>({job.owed, job.asked, job.lent_for_mutex});
}

// Notes the loan, and says whether it has yet to be passed on.
bool owe(Completion& job, Priority loan) {
  Priority owed = job.owed;
  while (loan < owed && !job.owed.compare_exchange_weak(owed, loan)) continue;
  if (loan >= owed) return false;
  platform::full_fence();  // Pairs with raise_needs(): it sees the loan, or we see the need.
  return job.needs > loan;
}

void promote_run(GroupRun& run, Lender& lender) {
  {
    const QueueLock lock(run.cancel_request);
    if (!run.owns_parts || !lender.mark(*run.parts)) return;
  }
  lender.promote_members(run.least_urgent_part, [&] {
    const QueueLock lock(run.cancel_request);
    return run.owns_parts && (+run.parts)->has_overflowed;
  });
  if (run.has_bound_nodes) promote_in_own_queues(run.parts, lender.priority());
  lender.reach_started();
}

Ref<Completion> overlapped_by(Completion& job) {
  if (!job.is_graph_run) return {};
  const QueueLock lock(job.cancel_request);
  return static_cast<GroupRun&>(job).overlapped;
}

void promote(Completion& job, Lender& lender) {
  if (lender.priority() >= job.least_urgent_part || !lender.mark(job)) return;
  if (job.unmet != 0) return;  // Whoever releases it reads the mark.
  if (job.is_coroutine && job.started) {
    Work* const only_part = job.only_part;
    if (only_part == nullptr) {
      lender.promote_members(job.least_urgent_part, job);
      promote_in_own_queues(&job, lender.priority());
      return lender.reach_started();
    }
    lender.promote_queued(*only_part, job.least_urgent_part);
  } else if (lender.promote_queued(job, job.least_urgent_part)) {
    return;
  }
  if (job.is_graph_run) return promote_run(static_cast<GroupRun&>(job), lender);
  Fiber* const runner = job.runner;
  runner != nullptr ? lender.reach(*runner) : lender.reach_started();  // It may be just about to say.
}

void demote(Completion& job, Lender& lender) {
  lender.demote(job, job, job.priority);
  if (Fiber* const runner = job.runner) lender.demote_parked(*runner);
  if (!job.is_graph_run) return;
  auto& run = static_cast<GroupRun&>(job);
  const QueueLock lock(run.cancel_request);
  if (run.owns_parts) lender.reset_mark(*run.parts);
}

void pass_loan_on(Completion& first, Lender& lender) {
  Completions reached{Ref<Completion>::share(&first)};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    Completion& job = *reached[next];
    promote(job, lender);
    const auto reach = [&](Completion& earlier) {
      if (owe(earlier, lender.priority())) reached.push_back(Ref<Completion>::share(&earlier));
      return true;
    };
    for_each_predecessor(job, reach);
    if (Ref<Completion> earlier = overlapped_by(job)) {
      reach(*earlier);
      lender.keep(Ref<Counted>::adopt(earlier.disown()));
    }
  }
  for (Ref<Completion>& job : reached) lender.keep(Ref<Counted>::adopt(job.disown()));
}

// A completion's needs rise three times at most, so all these walks together take linear time.
Completions raise_needs_of_dependents(Fiber& self, Completion& first, Priority need) {
  const EnterGuard guard(self);
  Completions reached{Ref<Completion>::share(&first)};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    Completion& job = *reached[next];
    const QueueLock lock(job.state);
    if (job.needs >= need) continue;
    job.needs = need;
    for (const Waiter* waiter = lock.front(); waiter != nullptr; waiter = lock.after(*waiter)) {
      if (Completion* const later = job_behind(*waiter)) reached.push_back(Ref<Completion>::share(later));
    }
  }
  return reached;
}

void raise_needs(Fiber& self, Completion& first, Priority need) {
  Completions reached = raise_needs_of_dependents(self, first, need);
  platform::full_fence();  // Pairs with owe().
  std::ranges::sort(reached, {}, &Ref<Completion>::get);
  const Completion* last = nullptr;
  for (const Ref<Completion>& job : reached) {
    if (std::exchange(last, job.get()) == job.get() || loan_of(*job) >= need) continue;
    Lender lender(self, loan_of(*job));
    pass_loan_on(*job, lender);
  }
}

void lend_what_is_left(Fiber& self, Completion& job) {
  platform::full_fence();  // As in owe(); and a loan whose mark has been overwritten is seen here.
  Lender lender(self, loan_of(job));
  if (job.needs > lender.priority()) pass_loan_on(job, lender);
}

}  // namespace

void lend_to(Completion& awaited, Lender& lender) {
  if (owe(awaited, lender.priority())) pass_loan_on(awaited, lender);
}

void lend_before_waiting(Fiber& self, Completion& awaited) {
  if (known_urgency(self) >= std::min<Priority>(awaited.needs, awaited.owed)) return;
  Lender lender(self, known_urgency(self));
  lend_to(awaited, lender);
}

// A lender lists the job's edges under the lock that this one was added under, after it has noted its loan.
void lend_across(Fiber& self, Completion& job, Completion& earlier) {
  if (earlier.needs > job.needs) raise_needs(self, job, earlier.needs);
  if (loan_of(job) == Priority::background) return;
  Lender lender(self, loan_of(job));
  lend_to(earlier, lender);
}

void note_part(Fiber& self, Completion& job, Priority priority) {
  if (priority <= job.least_urgent_part) return;
  {
    const QueueLock lock(job.state);
    job.least_urgent_part = std::max<Priority>(job.least_urgent_part, priority);
  }
  raise_needs(self, job, priority);
}

void set_priority(Fiber& self, Completion& job, Priority priority) {
  if (job.outcome() != Outcome::pending) return;
  const bool has_own = job.kind == Completion::Kind::job;
  const bool is_loan = !has_own || priority < job.priority;
  const bool takes_loan_back = priority > job.asked;
  job.asked = is_loan ? priority : Priority::background;
  if (has_own && (takes_loan_back || priority > job.priority)) {
    if (!is_loan) job.priority = priority;
    note_part(self, job, priority);
    Lender lender(self, loan_of(job));
    demote(job, lender);
  }
  lend_what_is_left(self, job);
}

void lend_for_mutex(Counted& holder, Lender& lender) {
  auto& job = static_cast<Completion&>(holder);
  if (lender.priority() >= job.lent_for_mutex) return;
  job.lent_for_mutex = lender.priority();
  platform::full_fence();  // As in owe().
  pass_loan_on(job, lender);
}

void end_loan_for_mutex(Fiber& self, Completion& job) {
  if (job.lent_for_mutex == Priority::background) return;
  job.lent_for_mutex = Priority::background;
  Lender(self, loan_of(job)).reset_mark(job);
  lend_what_is_left(self, job);
}

}  // namespace weft::detail
