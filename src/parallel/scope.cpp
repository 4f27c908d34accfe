#include "weft/scope.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/lender.hpp"
#include "scheduler/wait/take_back.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/flag.hpp"

namespace weft {
namespace detail {
namespace {

// The scope may be gone once the count has fallen.
void count_off(ScopeState& scope, Registry& registry, std::int64_t jobs) {
  if (jobs != 0 && scope.shared.fetch_sub(jobs) <= jobs) registry.parking_lot.wake(&scope);
}

void settle_scope_credit(Fiber& fiber) {
  const Credit credit = std::exchange(fiber.credit, {});
  count_off(static_cast<ScopeState&>(*credit.group), fiber.thread->slot->registry, credit.amount);
}

WEFT_ALWAYS_INLINE void open_credit(Fiber& self, ScopeState& scope) {
  if (self.credit.group == &scope) return;
  self.settle_credit();
  self.credit = {&scope, 0, settle_scope_credit};
}

// A job that spawns siblings buys its counts in bulk, so that many such jobs do not queue for one word.
WEFT_ALWAYS_INLINE void count_in(ScopeState& scope, Fiber& self) {
  constexpr std::int64_t bulk = 64;
  if (self.credit.group == &scope) {
    if (self.credit.amount == 0) scope.shared += self.credit.amount = bulk;
    --self.credit.amount;
  } else if (&self == scope.owner) {
    scope.own += 1;
  } else {
    ++scope.shared;
  }
}

WEFT_NOINLINE void note_trouble(ScopeState& scope, Job& job) {
  scope.troubled = true;
  if (FaultRef fault = take_fault(job.fault)) {
    keep_first_fault(scope.fault, std::move(fault));
    flag::raise(scope.cancel_request);
  }
}

// For the waiter, between the jobs that it runs in place.
WEFT_ALWAYS_INLINE bool is_finished_after_a_job(ScopeState& scope, Fiber& self) {
  if (&self == scope.owner && self.credit.group == &scope)
    scope.own += -std::exchange(self.credit, {}).amount;
  self.settle_credit();
  return !scope.has_unfinished_jobs();
}

void lend_to_scope(void* object, Lender& lender) {
  auto& scope = *static_cast<ScopeState*>(object);
  if (lender.priority() >= scope.least_urgent || !lender.mark(scope)) return;
  lender.promote_members(scope.least_urgent, scope);
  lender.reach_started();
}

// A waiter that runs the jobs itself may never come to the wait that would lend.
WEFT_ALWAYS_INLINE void lend_if_more_urgent(ScopeState& scope, Fiber& self) {
  if (known_urgency(self) >= std::min<Priority>(scope.least_urgent, scope.lent)) [[likely]] {
    return;
  }
  Lender lender(self, known_urgency(self));
  lend_to_scope(&scope, lender);
}

// Its thread is about to block, and every other may be blocked too. So it runs the jobs, wherever they lie.
void run_jobs_pinned(ScopeState& scope, Fiber& self) {
  const EnterGuard guard(self, EnterGuard::Need::own_slot);
  if (!guard) return;
  const BorrowedFloatModes modes(guard.slot().registry.float_modes);
  for (Found found;
       (found = find_member(self, &scope, levels_allowed_on(*self.thread), true)).work != nullptr;) {
    run_in_place(self, found, &scope);
    if (is_finished_after_a_job(scope, self)) break;
  }
  if (!self.pooled) note_quiet(guard.slot().registry);
}

WEFT_NOINLINE void wait_for_the_rest(ScopeState& scope, Fiber& self) {
  const bool runs_them = scope.is_pinned && self.pins != 0;
  for (;;) {
    const unsigned spawned = scope.pinned_spawns;
    if (runs_them) run_jobs_pinned(scope, self);
    if (!scope.has_unfinished_jobs()) return;
    const std::int64_t own = scope.own;
    scope.shared += own - std::exchange(scope.folded, own);

    const Priority needs = std::min<Priority>(scope.least_urgent, urgency_of(*self.current.get()));
    wait_on_address(self, {WaitReason::Kind::scope, &scope, scope.name, needs, lend_to_scope},
                    [&] { return scope.shared > 0 && !(runs_them && scope.pinned_spawns != spawned); });
  }
}

WEFT_NOINLINE Outcome collect_trouble(ScopeState& scope) {
  scope.last_fault = take_fault(scope.fault);
  if (!scope.troubled) return Outcome::done;
  scope.troubled = false;
  flag::lower(scope.cancel_request);
  return scope.last_fault ? Outcome::failed : Outcome::cancelled;
}

// The count of one more keeps the scope alive until its waiter has been told.
WEFT_NOINLINE void queue_pinned(ScopeState& scope, Slot& own, Work& job, Priority priority) {
  ++scope.shared;
  requeue(own, job, priority);
  ++scope.pinned_spawns;
  --scope.shared;
  own.registry.parking_lot.wake(&scope);
}

// For a job that counts as under way.
WEFT_ALWAYS_INLINE void queue_member(ScopeState& scope, Fiber& self, Slot& own, Work& job) {
  const Priority priority = scope.priority.value_or(self.current->priority);
  if (priority > scope.least_urgent) scope.least_urgent = priority;
  job.group = &scope;
  count_in(scope, self);
  tell_observer([&](Observer& observer) {
    if (!scope.is_observed) scope.is_observed = true;
    observer.submitted(self, &job);
  });
  scope.is_pinned ? queue_pinned(scope, own, job, priority) : requeue(own, job, priority);
}

// False if shutdown refuses it.
WEFT_NOINLINE bool spawn_from_thread(ScopeState& scope, Fiber& self, Work& job) {
  const EnterGuard guard(self);
  Unfinished<Stage::under_way> submitting(self, guard.slot_or_abort("spawn a job"));
  if (!submitting.is_accepted()) return false;
  submitting.disown();
  queue_member(scope, self, guard.slot(), job);
  return true;
}

WEFT_ALWAYS_INLINE void run_as_member(Work& record, Fiber& self, Priority priority, ConsumeJob consume,
                                      const Name& name, const Origin& origin) {
  auto& scope = static_cast<ScopeState&>(*record.group);
  Job job{&name, &origin, &scope, &scope.cancel_request, scope.access, scope.coroutine};
  const bool call = !is_cancel_requested(scope.cancel_request) && !is_group_cancelled(origin);
  open_credit(self, scope);
  {
    // A loan must not become the priority of what the job starts.
    const Priority own = scope.lent <= priority ? std::max<Priority>(priority, scope.least_urgent) : priority;
    const EnteredJob entered(self, &job, scope.priority.value_or(own));
    const ReportedUnit reported(self, [&] {
      return Unit{.id = &record, .name = name, .priority = self.current->priority, .group = &scope};
    });
    consume(record, call);
  }
  self.thread->slot->stats.jobs_run += call ? 1 : 0;
  if (!call || !job.went_well()) [[unlikely]] {
    note_trouble(scope, job);
  }
  open_credit(self, scope);  // The job may have waited for another scope.
  ++self.credit.amount;
}

/// Holds a job that a Group must count by itself, because no member's stack has the scope that waits for it.
struct CountedJob : Work {
  CountedJob(const ScopeState& scope, Work& held, ConsumeJob its_consume, const Name* own_name,
             const Job& spawner)
      : Work{start}, job(held), consume_job(its_consume), name(own_name != nullptr ? *own_name : scope.name) {
    inherit_origin(origin, name, &spawner);
    origin.group->count_in();
  }

  static Work* start(Work& work, Fiber& self, Priority priority) {
    auto& record = static_cast<CountedJob&>(work);
    run_as_member(record, self, priority, consume, record.name, record.origin);
    record.origin.group->count_off();
    destroy_pooled(record);
    return nullptr;
  }

  static void consume(Work& work, bool call) noexcept {
    auto& record = static_cast<CountedJob&>(work);
    record.consume_job(record.job, call);
  }

  Work& job;
  const ConsumeJob consume_job;
  const Name name;
  Origin origin;
};

WEFT_NOINLINE Work& counted_if_need_be(const ScopeState& scope, Work& job, ConsumeJob consume,
                                       const Name* name, const Job& spawner) {
  if (spawner.origin->group == scope.origin.group && scope.ends_before_its_maker) return job;
  return make_pooled<CountedJob>(scope, job, consume, name, spawner);
}

// Stacks grow downwards, and a job's context lies just above its locals.
WEFT_NOINLINE void hold_on_to_maker(ScopeState& scope, const Fiber& self) {
  scope.declarations = Ref<Counted>::share(scope.access.declarations);
  scope.group = Ref<GroupState>::share(scope.origin.group);
  const auto address = [](const void* object) { return reinterpret_cast<std::uintptr_t>(object); };
  const char below = 0;
  scope.ends_before_its_maker =
      address(&below) < address(&scope) && address(&scope) < address(self.current.get());
}

}  // namespace

Work* run_scope_job(Work& record, Fiber& self, Priority priority, ConsumeJob consume, const Name* name) {
  const auto& scope = static_cast<ScopeState&>(*record.group);
  run_as_member(record, self, priority, consume, name != nullptr ? *name : scope.name, scope.origin);
  return nullptr;
}

WEFT_NOINLINE void ScopeState::open() {
  Fiber& self = this_fiber_on_entry();
  const Job* const job = self.current->job;
  owner = &self;
  is_pinned = self.pins != 0;
  coroutine = job != nullptr ? job->coroutine : 0;
  exceptions_in_flight = self.context.uncaught_exceptions();
  access = job != nullptr ? job->access : Access{.as_outside_code = true};
  inherit_origin(origin, name, job);
  if (access.declarations != nullptr || origin.group != nullptr) hold_on_to_maker(*this, self);
}

WEFT_NOINLINE void ScopeState::submit(Work& record, ConsumeJob consume, const Name* own_name) {
  Fiber& self = this_fiber_on_entry();
  const Checkpoints checkpoints;
  const Job* const spawner = self.current->job;
  Work& job =
      group_of(spawner) != nullptr ? counted_if_need_be(*this, record, consume, own_name, *spawner) : record;
  if (self.pooled) [[likely]] {
    Slot& slot = *self.thread->slot;
    slot.counters.enter(Stage::under_way);
    queue_member(*this, self, slot, job);
  } else if (!spawn_from_thread(*this, self, job)) {
    troubled = true;
    consume(job, false);
  }
}

WEFT_NOINLINE Outcome ScopeState::finish() {
  Fiber& self = this_fiber_on_entry();
  if (has_unfinished_jobs()) {
    require_not_own_group(self, this);
    lend_if_more_urgent(*this, self);
    const bool is_finished = take_back(
        self, this, level_for(this, priority.value_or(self.current->priority)),
        [&] { return is_finished_after_a_job(*this, self) || (lend_if_more_urgent(*this, self), false); });
    if (!is_finished) wait_for_the_rest(*this, self);
  }
  report_awaited(WaitReason::Kind::scope, this);
  is_observed = false;
  lent = Priority::background;
  least_urgent = Priority::high;
  has_overflowed = false;
  return troubled || last_fault ? collect_trouble(*this) : Outcome::done;
}

void ScopeState::finish_in_destructor() {
  const Fiber& self = this_fiber();
  // Other threads still wait during an exit, since the jobs may be using their locals.
  if (self.thread->is_exiting || process_flags.forked) return;
  if (self.context.uncaught_exceptions() > exceptions_in_flight) cancel();
  finish();
}

void ScopeState::cancel() {
  const Checkpoints checkpoints;
  troubled = true;
  flag::raise(cancel_request);
}

std::exception_ptr ScopeState::last_exception() const { return exception_of(last_fault.get()); }

}  // namespace detail

std::string Scope::error() const { return detail::text_of(state_.last_fault.get()); }

}  // namespace weft
