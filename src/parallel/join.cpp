#include "weft/join.hpp"

#include <new>

#include "parallel/offer.hpp"
#include "scheduler/core.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/memory.hpp"

namespace weft::detail {

struct LateOffer {
  LateOffer(Fiber& self, DeferredArm& deferred, const Caller& then)
      : arm(deferred), offer(self, then, band_for_pieces(self, then.priority), *this) {}

  void operator()(Fiber&) const {
    arm.run(arm, thrown);
    has_thrown = thrown != nullptr;
  }

  DeferredArm& arm;
  Offer offer;
  bool is_made = false;
  mutable std::exception_ptr thrown;
  mutable Relaxed<bool> has_thrown;
};

namespace {

// The oldest arms of a recursion are the largest, so a few on offer are enough for the moment.
constexpr unsigned enough_forks = 3;

static_assert(sizeof(Caller) <= sizeof(DeferredArm::caller));

// For when thieves have eaten into what was on offer. Without this they would get only the arms of new joins,
// which are mostly leaves, while the large ones lay out of reach. Outermost first, so that it is stolen
// first.
void offer_deferred_arms(Fiber& self) {
  DeferredArm* outermost = nullptr;
  while (DeferredArm* const arm = self.deferred_arms) {
    self.deferred_arms = arm->outer;
    arm->outer = outermost;  // From here on it leads inwards.
    outermost = arm;
  }
  Slot& own = *self.thread->slot;
  for (DeferredArm* arm = outermost; arm != nullptr; arm = arm->outer) {
    const Caller& then = *std::launder(reinterpret_cast<const Caller*>(arm->caller));
    arm->offer = &make_in<LateOffer>(own, self, *arm, then);
    arm->offer->is_made = arm->offer->offer.make(own);
  }
}

void run_arm(Fiber& fiber, Arm& arm) {
  const ReportedUnit reported(fiber, [&] {
    const Job* const job = fiber.frame->job;
    return Unit{Unit::Kind::join_arm, &arm, job != nullptr ? job->name : nullptr, fiber.frame->priority};
  });
  arm.run(arm);
}

void fork_with_slot(Fiber& self, Arm& first, Arm& second) {
  // A profile could not tell whose they are.
  if (outline.workers != 0 && !is_seam_in_use()) offer_deferred_arms(self);
  const auto run_second = [&second](Fiber& fiber) { run_arm(fiber, second); };
  Offer offer(self, band_for_pieces(self), run_second);
  tell_listener([&](Listener& listener) { listener.submitted(self, &second); });
  const bool offered = outline.workers != 0 && offer.make(*self.thread->slot);
  checkpoint();
  run_arm(self, first);
  checkpoint();
  if (!offered || offer.withdraw()) {
    run_arm(self, second);
  } else {
    offer.wait();
  }
}

// Inside a fork the thread has a slot under a lease, unless it has none and the scheduler has shut down.
WEFT_ALWAYS_INLINE bool has_enough_on_offer(const Thread& thread) {
  const Fiber& self = *thread.fiber;
  if (self.forks < enough_forks) return false;
  if (!thread.leased.load(std::memory_order_relaxed)) return true;  // Relaxed: our own store.
  return (thread.slot->jobs[self.frame->priority].deque.size() >= enough_forks &&
          !alerts.has(Alert::driver)) ||
         outline.workers == 0;
}

}  // namespace

WEFT_NOINLINE DeferredArm** try_defer(DeferredArm& arm) {
  const Thread* const thread = current_thread;
  if (thread == nullptr || !has_enough_on_offer(*thread)) return nullptr;
  Fiber& self = *thread->fiber;
  ::new (arm.caller) Caller(self);
  arm.offer = nullptr;
  arm.outer = std::exchange(self.deferred_arms, &arm);
  return &self.deferred_arms;
}

bool withdraw_or_wait(DeferredArm& arm, std::exception_ptr& thrown) {
  LateOffer& late = *arm.offer;
  const bool is_withdrawn = !late.is_made || late.offer.withdraw();
  if (!is_withdrawn) late.offer.wait();
  thrown = std::move(late.thrown);
  destroy_pooled(late);
  return is_withdrawn;
}

bool has_thrown(const DeferredArm& arm) { return arm.offer->has_thrown; }

void fork_and_join(Arm& first, Arm& second) {
  Fiber& self = this_fiber();
  const Forked forked(self);
  if (const Lease lease(self, Lease::Need::own_slot); lease) {
    fork_with_slot(self, first, second);
    return;
  }
  const auto fork_there = [&](Fiber& helper) { fork_with_slot(helper, first, second); };
  if (run_elsewhere(self, band_for_pieces(self), nullptr, fork_there)) return;
  first.run(first);
  second.run(second);
}

}  // namespace weft::detail
