#include "parallel/fork_join.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "scheduler/wait/guest.hpp"
#include "scheduler/wait/lender.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/worker/idle.hpp"

namespace weft::detail {
namespace {

// The pieces share their caller's Job, and with it the marks.
void lend_to_helpers(void* latch, Lender& lender) {
  auto& call = *static_cast<ForkJoin*>(latch);
  if (lender.priority() < urgency_of(call.level()) && lender.mark(call)) lender.reach_started();
}

std::uint64_t lineage_within(const Latch* call) {
  return call != nullptr ? call->lineage | call->bloom_bit() : 0;
}

/// A whole call, for a caller that may not run it.
struct Delegated : ForkJoin, Work {
  Delegated(const Fiber& caller, Level level, ForkingCode what)
      : ForkJoin(caller, level), Work{call, this}, code(what) {}

  static Work* call(Work& work, Fiber& helper, Priority) {
    auto& self = static_cast<Delegated&>(work);
    {
      const Helping helping(helper, self);
      self.code(helper, true);
    }
    self.signal(helper.thread->slot->registry, done);
    return nullptr;
  }

  ForkingCode code;
};

}  // namespace

// A fork is counted only from here, since its caller is unfinished as long as it lies in a queue.
ForkJoin::Helping::Helping(Fiber& helper, ForkJoin& call)
    : helper_(helper),
      outer_(std::exchange(helper.helping, &call)),
      forks_outside_(std::exchange(helper.forks_outside, call.depth_ - helper.forks - 1)),
      entered_(helper, call.job_, call.priority_),
      modes_(platform::FloatModes(call.float_modes_)) {
  helper.lineage = lineage_within(&call);
  helper.current->call = &call;
  helper.thread->slot->counters.enter(Stage::under_way);
  ++helper.forks;
}

ForkJoin::Helping::~Helping() {
  --helper_.forks;
  helper_.helping = outer_;
  helper_.lineage = lineage_within(outer_);
  helper_.forks_outside = forks_outside_;
}

// Only the owner clears bits, so those that it has just seen or set stay until it has pushed.
WEFT_NOINLINE void ForkJoin::show_lineage(LocalQueue& queue, std::uint64_t bits) {
  const std::lock_guard lock(queue.forks);
  queue.fork_lineage = queue.forks.size() != 0 ? queue.fork_lineage | bits : bits;
}

// Its caller may have missed it meanwhile, and blocked. The lock keeps the calls of queued forks alive.
WEFT_NOINLINE void ForkJoin::put_back(Slot& own, Work& fork) {
  LocalQueue& queue = own.queue(level_);
  push(own, queue.forks, fork, level_);
  if (own.registry.blocked_callers == 0) return;
  const std::lock_guard lock(queue.forks);
  queue.forks.take_oldest_if([&](const JobGroup* call) {
    wake_blocked_callers(own.registry, const_cast<Latch&>(static_cast<const Latch&>(*call)));
    return false;
  });
}

void ForkJoin::post(Slot& worker, Work& fork) {
  LocalQueue& queue = worker.queue(level_);
  const std::uint64_t bits = lineage_within(this);
  const std::uint64_t tick = platform::ticks();
  queue.forks.post(fork, [&] {
    queue.forks.hints().dealt_at = tick;
    if ((queue.fork_lineage & bits) != bits) queue.fork_lineage = queue.fork_lineage | bits;
  });
}

void ForkJoin::announce_posts(Slot& own) {
  own.queue(level_).forks.hints().dealt_at = platform::ticks();
  platform::full_fence();  // As in push().
  announce(own, level_);
  if (own.registry.blocked_callers != 0) wake_blocked_callers(own.registry, *this);
}

Found ForkJoin::steal_nested(Fiber& caller, const Slot* origin) {
  const Thread& thread = *caller.thread;
  if (!thread.entered) return {};
  Levels levels = thread.slot->registry.active_levels() & levels_allowed_on(thread);
  if (level_ != Level::background) levels &= before(Level::background);
  // Work on a thread's own stack needs a fiber for its children, and its caller may be holding the last.
  const bool takes_nested = caller.pooled || !thread.slot->registry.fibers.is_short();

  while (levels != 0) {
    const Level level = take_most_urgent(levels);
    for (Slot& victim : thread.slot->registry.slots()) {
      if ((state & done) != 0) return {};
      LocalQueue& queue = victim.queue(level);
      if (((queue.fork_lineage & bloom_bit()) == 0 && &victim != origin) || queue.forks.size() == 0) continue;
      const std::lock_guard lock(queue.forks);
      Work* const fork = queue.forks.take_oldest_if([&](const JobGroup* call) {
        return takes_nested ? static_cast<const Latch*>(call)->is_within(*this) : call == this;
      });
      if (fork != nullptr) return {fork, level};
    }
  }
  return {};
}

// It declares itself blocked before its last look, as a thread that goes to sleep does.
void ForkJoin::block(Fiber& caller, const Slot* origin, const WaitReason& reason, Found& nested) {
  Registry* const registry = caller.thread->entered ? &caller.thread->slot->registry : nullptr;
  const unsigned seen = state.fetch_or(blocked) | blocked;
  if (registry != nullptr) ++registry->blocked_callers;
  platform::full_fence();  // Pairs with the one in push().
  nested = steal_nested(caller, origin);

  if (nested.work == nullptr && (seen & done) == 0) {
    const unsigned pins = (seen & body_waited) == 0 ? 1 : 0;
    caller.pins += pins;
    wait_on_address(caller, reason, [&] { return state == seen; });
    caller.pins -= pins;
  }
  if (registry != nullptr) --registry->blocked_callers;
  state.fetch_and(~blocked);
}

void ForkJoin::wait_for_helpers(Fiber& caller, const Slot* origin, const char* name) {
  const WaitReason reason{WaitReason::Kind::loop, static_cast<Latch*>(this), name, urgency_of(level_),
                          lend_to_helpers};
  while ((state & done) == 0) {
    tell_observer([](Observer& observer) { observer.spins(); });
    Found nested;
    if (caller.thread->entered) {
      const Registry& registry = caller.thread->slot->registry;
      const Stopwatch stopwatch;
      const auto has_news = [&] { return (state & done) != 0; };
      const auto look = [&] {
        nested = steal_nested(caller, origin);
        if (nested.work != nullptr || state != 0) return true;
        pause_between_looks(registry, stopwatch.elapsed(), has_news);
        return has_news();
      };
      spin_until(spin_limit(registry, SpinBudget::longest), look);
    }
    if (nested.work == nullptr && (state & done) == 0) block(caller, origin, reason, nested);
    if (nested.work != nullptr) run_in_place(caller, nested, nested.work->group);
  }
}

void call_from_outside(Fiber& self, Level level, const char* name, ForkingCode code) {
  if (process_flags.forked) return code(self, false);

  if (outline.workers == 0) admit_guest(self);
  std::optional<Unfinished<Stage::under_way>> unfinished;
  {
    const EnterGuard guard(self);
    guard.slot_or_abort("run a loop or join");
    unfinished.emplace(self);
  }
  const bool is_accepted = unfinished->is_accepted();
  const bool is_barred = is_for_workers(level) && keeps_background_apart() && !self.thread->is_worker;
  if (const EnterGuard guard(self, EnterGuard::Need::own_slot); guard && !(is_barred && is_accepted)) {
    // A worker that calls for background work lends that its own priority, and so needs no permit.
    const InPlace in_place(self, is_accepted && keeps_background_apart() ? level : self.level);
    return code(self, is_accepted && keeps_background_apart());
  }
  if (!is_accepted) {
    self.slot = outline.slots;
    return code(self, false);
  }

  if (outline.workers == 0)
    EnterGuard(self, EnterGuard::Need::own_slot).slot_or_abort("wait, with no workers to do the work");
  Delegated call(self, raised(level, urgency_of(self.level)), code);
  call.offer(EnterGuard(self).slot(), call);
  const EnterGuard guard(self, EnterGuard::Need::own_slot);
  call.wait_for_helpers(self, nullptr, name);
}

}  // namespace weft::detail
