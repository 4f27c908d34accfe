#include "weft/scope.hpp"

#include <cstring>
#include <new>
#include <optional>

#include "parallel/backlog.hpp"
#include "parallel/caller.hpp"
#include "scheduler/background.hpp"
#include "scheduler/countdown.hpp"
#include "scheduler/flag.hpp"
#include "scheduler/take_back.hpp"
#include "scheduler/wait.hpp"

namespace weft {
namespace detail {
namespace {

constexpr SizeClass plain_size = SizeClass::of_small(sizeof(PlainScopeJob));

ScopeState& scope_of(const Work& job) { return *static_cast<ScopeState*>(const_cast<void*>(job.group)); }

WEFT_NOINLINE void note_trouble(ScopeState& scope, Job& job) {
  scope.troubled = true;
  if (FaultRef fault = take_fault(job.fault)) {
    keep_first_fault(scope.fault, std::move(fault));
    flag::raise(scope.cancel_request);
  }
}

bool consume_reported(Fiber& fiber, ScopeJob& record, bool call) {
  const ReportedUnit reported(fiber, [&] {
    return Unit{Unit::Kind::job, &record, record.name, fiber.frame->priority, record.group};
  });
  return record.consume(record, call);
}

Priority band_for_jobs(const ScopeState& scope, const Fiber& spawner) {
  return scope.has_priority ? scope.priority : spawner.frame->priority;
}

/// Runs the thread's newest jobs for as long as they are the scope's, `may_go_on()`, and nothing else needs
/// attention. This is the loop that fine-grained work lives in, so it leaves everything unusual to its
/// callers. A listener counts as unusual unless `reported` is given.
template <class MayGoOn, class CountOff>
WEFT_ALWAYS_INLINE void run_members(ScopeState& scope, Fiber& self, Priority band, const MayGoOn& may_go_on,
                                    const CountOff& count_off, ReportedSiblings* reported = nullptr) {
  const Core& core = self.thread->slot->core;
  Job job{nullptr,
          &scope,
          &scope.cancel_request,
          {scope.access.declarations, scope.access.node, scope.access.as_outside_code}};
  const EnteredFrame frame(self, &job, band);
  while (may_go_on() && !scope.troubled &&
         is_calm(*self.thread, core, band, reported != nullptr ? Alert::listener : Alert::none)) {
    auto* const record = static_cast<ScopeJob*>(pop_if_member(*self.thread->slot, band, &scope));
    if (record == nullptr) return;
    job.name = record->name;
    if (reported != nullptr) reported->begin(record, record->name);
    const bool is_freed = record->consume(*record, true);
    Slot& own = *self.thread->slot;
    if (!is_freed) destroy_in(own, static_cast<PlainScopeJob&>(*record));
    own.stats.jobs_run += 1;
    own.ledger.ended.add();
    count_off();
    if (!job.went_well()) [[unlikely]] {
      note_trouble(scope, job);
    }
  }
}

WEFT_ALWAYS_INLINE void run_one(ScopeState& scope, ScopeJob& record, Fiber& self, Priority band) {
  Job job{record.name, &scope, &scope.cancel_request, scope.access};
  const EnteredFrame frame(self, &job, band);
  const bool call = !is_cancel_requested(scope.cancel_request);
  const bool is_freed =
      is_seam_in_use() ? consume_reported(self, record, call) : record.consume(record, call);
  Slot& own = *self.thread->slot;
  if (!is_freed) destroy_in(own, static_cast<PlainScopeJob&>(record));
  own.stats.jobs_run += call ? 1 : 0;
  if (!call || !job.went_well()) note_trouble(scope, job);
}

WEFT_ALWAYS_INLINE bool may_go_on_with_siblings(const Thread& thread, Priority band) {
  return thread.slot->ready[band].looks_empty() && !thread.home->runs_one_job() && !owes_its_turn(thread);
}

// Stops where the deque ends, because refilling it would count as part of the job before.
WEFT_NOINLINE std::int64_t run_siblings_reported(ScopeState& scope, Fiber& self, Priority band,
                                                 Listener& listener) {
  ReportedSiblings reported(listener, self, band, &scope);
  const auto may_go_on = [&] {
    return self.thread->slot->jobs[band].deque.size() > 0 && may_go_on_with_siblings(*self.thread, band);
  };
  std::int64_t ended = 0;
  run_members(scope, self, band, may_go_on, [&] { ++ended; }, &reported);
  return ended;
}

// What run_members() does, while an alert is raised. Says how many it ran.
WEFT_NOINLINE std::int64_t run_siblings_with_care(ScopeState& scope, Fiber& self, Priority band) {
  for (std::int64_t ended = 0;; ++ended) {
    tell_listener([&](Listener& listener) { ended += run_siblings_reported(scope, self, band, listener); });
    if (seam.driver.load() != nullptr || alerts.has(Alert::fibers_at_limit) ||
        should_step_aside(self, band) || !may_go_on_with_siblings(*self.thread, band))
      return ended;
    Work* const job = pop_if_member(*self.thread->slot, band, &scope);
    if (job == nullptr) return ended;
    run_one(scope, static_cast<ScopeJob&>(*job), self, band);
    self.thread->slot->ledger.ended.add();
  }
}

// The scope cannot end before the job's siblings anyway, so those that are to hand are counted off with it.
Work* run_scope_job(Work& work, Fiber& self, Priority band) {
  ScopeState& scope = scope_of(work);
  run_one(scope, static_cast<ScopeJob&>(work), self, band);
  std::int64_t ended = 1;
  if (self.can_park()) {
    run_members(
        scope, self, band, [&] { return may_go_on_with_siblings(*self.thread, band); }, [&] { ++ended; });
    if (alerts.all() != 0) ended += run_siblings_with_care(scope, self, band);
  }
  countdown::add(scope.shared, -ended);
  return nullptr;
}

// The count of one more keeps the scope alive until its waiter has been told.
WEFT_NOINLINE void push_to_backlog(ScopeState& scope, Slot& own, Work& job, Priority band) {
  countdown::add(scope.shared, 1);
  scope.backlog->push(own, job, band);
  QueueLock lock(scope.shared);
  lock.release_all();
  countdown::store_count(lock, countdown::count_in(lock.value) - 1);
}

WEFT_ALWAYS_INLINE bool try_submit(ScopeState& scope, Fiber& self, ScopeJob& job) {
  const Lease lease(self);
  Slot& own = lease.slot_or_abort("spawn a job");
  if (!admit(self, own)) return false;
  job.run = run_scope_job;
  job.group = &scope;
  if (&self == scope.owner) [[likely]] {
    scope.own += 1;
  } else {
    countdown::add(scope.shared, 1);
  }
  const Priority band = band_for_jobs(scope, self);
  if (scope.backlog) [[unlikely]] {
    push_to_backlog(scope, own, job, band);
  } else {
    push_job(own, job, band);
  }
  return true;
}

WEFT_NOINLINE bool try_submit_observed(ScopeState& scope, Fiber& self, ScopeJob& job) {
  const Checkpoints checkpoints;
  tell_listener([&](Listener& listener) { listener.submitted(self, &job); });
  return try_submit(scope, self, job);
}

WEFT_NOINLINE void drop_refused(ScopeState& scope, ScopeJob& job) {
  scope.troubled = true;
  if (!job.consume(job, false)) destroy_pooled(static_cast<PlainScopeJob&>(job));
}

WEFT_ALWAYS_INLINE PlainScopeJob& make_plain_job(void* block, const ScopeState& scope, const char* name,
                                                 ScopeJob::Consume consume, std::uint64_t low,
                                                 std::uint64_t high) {
  auto& job = *::new (block) PlainScopeJob;
  job.run = run_scope_job;
  job.group = &scope;
  job.name = name;
  job.consume = consume;
  std::memcpy(job.bytes, &low, sizeof(low));
  std::memcpy(job.bytes + sizeof(low), &high, sizeof(high));
  return job;
}

WEFT_NOINLINE void submit_plain_in_full(ScopeState& scope, const char* name, ScopeJob::Consume consume,
                                        std::uint64_t low, std::uint64_t high) {
  scope.submit(make_plain_job(allocate_small(sizeof(PlainScopeJob)), scope, name, consume, low, high));
}

WEFT_ALWAYS_INLINE void push_own_job(ScopeState& scope, Slot& own, Work& job) {
  scope.own += 1;
  push_job(own, job, band_for_jobs(scope, *scope.owner));
}

// For an owner that may be listened to, or be a thread's own stack, and so may need a lease and be refused.
WEFT_NOINLINE void submit_plain_with_lease(ScopeState& scope, const char* name, ScopeJob::Consume consume,
                                           std::uint64_t low, std::uint64_t high) {
  Fiber& self = *scope.owner;
  const Lease lease(self);
  Slot& own = lease.slot_or_abort("spawn a job");
  if (!admit(self, own)) [[unlikely]] {
    scope.troubled = true;
    return;
  }
  ScopeJob& job = make_plain_job(own.heap.allocate(own.cache, plain_size), scope, name, consume, low, high);
  tell_listener([&](Listener& listener) { listener.submitted(self, &job); });
  push_own_job(scope, own, job);
}

WEFT_NOINLINE void open_in_full(ScopeState& scope) {
  Fiber& self = this_fiber_on_entry();
  const Job* const job = self.frame->job;
  scope.owner = &self;
  scope.exceptions_in_flight = self.context.uncaught_exceptions();
  scope.access = job != nullptr ? job->access : Access{.as_outside_code = true};
  scope.declarations = Ref<Counted>::share(scope.access.declarations);
  if (self.pins != 0) scope.backlog = Ref<Backlog>::adopt(&make_pooled<Backlog>());
}

Bands bands_to_run_pinned(Fiber& self) {
  const Lease lease(self, Lease::Need::own_slot);
  if (!lease || self.pins == 0) return 0;
  const bool may_run_background =
      self.thread->is_worker || !lease.slot().core.settings.keeps_background_apart();
  return may_run_background ? all_bands : more_urgent_than(Priority::background);
}

void run_from_backlog(Fiber& self, Found found) {
  std::optional<BorrowedTurn> turn;
  if (found.band == Priority::background && self.thread->is_worker) turn.emplace(self);
  run_scope_job(*found.work, self, found.band);
}

void run_backlog(ScopeState& scope, Fiber& self, Bands bands) {
  const Lease lease(self, Lease::Need::own_slot);
  if (!lease) return;
  const InPlace in_place(self);
  // Another thread may enter a job's ticket as ended while the job runs here.
  lease.slot().ledger.begun.add();
  for (Found found = scope.backlog->take(bands); found.work != nullptr; found = scope.backlog->take(bands)) {
    run_from_backlog(self, found);
    if (Work* const ticket = take_own_member(lease.slot(), found.band, scope.backlog.get())) {
      Backlog::discard(lease.slot(), *ticket);
      lease.slot().ledger.ended.add();
    }
  }
  enter_as_ended(self, lease.slot());
}

void wait_for_the_rest(ScopeState& scope, Fiber& self) {
  require_not_own_group(self, &scope);
  const Bands own_bands = scope.backlog ? bands_to_run_pinned(self) : 0;
  // A waiter that is not the owner may be woken early, by the end of a job that the owner has spawned since.
  for (;;) {
    if (own_bands != 0) run_backlog(scope, self, own_bands);
    if (!scope.has_unfinished_jobs()) return;
    const std::int64_t own = scope.own;
    countdown::add(scope.shared, own - std::exchange(scope.folded, own));
    wait(self, {WaitReason::Kind::scope, &scope, scope.name}, [&](Waiter& waiter) {
      QueueLock lock(scope.shared);
      return (own_bands == 0 || !scope.backlog->has(own_bands)) && countdown::enlist(lock, waiter, 0);
    });
  }
}

WEFT_NOINLINE Outcome collect_trouble(ScopeState& scope) {
  scope.last_fault = take_fault(scope.fault);
  if (!scope.troubled) return Outcome::done;
  scope.troubled = false;
  flag::lower(scope.cancel_request);
  return scope.last_fault ? Outcome::failed : Outcome::cancelled;
}

WEFT_ALWAYS_INLINE void run_own_members(ScopeState& scope, Fiber& self, Priority band) {
  run_members(scope, self, band, [&] { return scope.own > scope.folded; }, [&] { scope.own += -1; });
}

WEFT_NOINLINE void run_own_members_of_any_band(ScopeState& scope, Fiber& self) {
  run_own_members(scope, self, self.band);
}

// take_back(), for an owner that waits for jobs of its own priority. The default one has a copy of the loop,
// in which the lane's address is a constant.
WEFT_ALWAYS_INLINE void take_back_plainly(ScopeState& scope, Fiber& self) {
  if (!has_room_for_a_job(self) || band_for_jobs(scope, self) != self.band) return;
  if (platform::FloatModes::current() != self.thread->slot->core.float_modes) return;
  if (self.band == Priority::normal) [[likely]] {
    run_own_members(scope, self, Priority::normal);
  } else {
    run_own_members_of_any_band(scope, self);
  }
}

WEFT_NOINLINE Outcome finish_in_full(ScopeState& scope) {
  Fiber& self = this_fiber_on_entry();
  const bool is_own_job = self.frame->job != nullptr && self.frame->job->group == &scope;
  if (!is_own_job && scope.has_unfinished_jobs()) {
    take_back(self, &scope, band_for_jobs(scope, self), [&] { return !scope.has_unfinished_jobs(); });
  }
  if (scope.has_unfinished_jobs()) wait_for_the_rest(scope, self);
  return scope.troubled || scope.last_fault ? collect_trouble(scope) : Outcome::done;
}

}  // namespace

WEFT_NOINLINE void ScopeState::open() {
  const Thread* const thread = current_thread;
  if (thread == nullptr) [[unlikely]] {
    open_in_full(*this);
    return;
  }
  Fiber& self = *thread->fiber;
  const Job* const job = self.frame->job;
  if (self.pins != 0 || (job != nullptr && job->access.declarations != nullptr)) [[unlikely]] {
    open_in_full(*this);
    return;
  }
  owner = &self;
  exceptions_in_flight = self.context.uncaught_exceptions();
  access.as_outside_code = job == nullptr || job->access.as_outside_code;
}

WEFT_NOINLINE void ScopeState::submit_plain(const char* job_name, ScopeJob::Consume consume,
                                            std::uint64_t low, std::uint64_t high) {
  // The common case, of the scope's owner, is spelled out so that it need not save registers for the others.
  Thread* const thread = current_thread;
  if (thread != nullptr && thread->fiber == owner && !backlog) [[likely]] {
    if (!owner->pooled || is_seam_in_use()) {
      if (!alerts.has(Alert::driver)) return submit_plain_with_lease(*this, job_name, consume, low, high);
    } else if (void* const block = thread->slot->cache.try_take(plain_size)) [[likely]] {
      thread->slot->ledger.begun.add();
      return push_own_job(*this, *thread->slot, make_plain_job(block, *this, job_name, consume, low, high));
    }
  }
  submit_plain_in_full(*this, job_name, consume, low, high);
}

WEFT_NOINLINE void ScopeState::submit(ScopeJob& job) {
  Fiber& self = this_fiber_on_entry();
  if (is_seam_in_use() ? try_submit_observed(*this, self, job) : try_submit(*this, self, job)) [[likely]] {
    return;
  }
  drop_refused(*this, job);
}

WEFT_NOINLINE Outcome ScopeState::finish() {
  const Thread* const thread = current_thread;
  if (thread != nullptr && thread->fiber == owner) [[likely]] {
    take_back_plainly(*this, *owner);
    if (is_fresh()) return Outcome::done;
  }
  return finish_in_full(*this);
}

void ScopeState::finish_in_destructor() {
  if (this_fiber().context.uncaught_exceptions() > exceptions_in_flight) cancel();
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
