#include "weft/join.hpp"

#include "parallel/offer.hpp"
#include "scheduler/core.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/listener.hpp"

namespace weft::detail {
namespace {

// The oldest arms of a recursion are the largest, so a few keep any number of thieves busy: each that is
// stolen makes the next join offer another.
constexpr unsigned enough_forks = 3;

void run_arm(Fiber& fiber, Arm& arm) {
  const ReportedUnit reported(fiber, [&] {
    const Job* const job = fiber.frame->job;
    return Unit{Unit::Kind::join_arm, &arm, job != nullptr ? job->name : nullptr, fiber.frame->priority};
  });
  arm.run(arm);
}

void fork_with_slot(Fiber& self, Arm& first, Arm& second) {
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

}  // namespace

WEFT_NOINLINE bool has_forked_enough() {
  // Inside a fork the thread has a slot under a lease, unless it has none and the scheduler has shut down.
  const Thread* const thread = current_thread;
  if (thread == nullptr || thread->fiber->forks < enough_forks) return false;
  const Fiber& self = *thread->fiber;
  return outline.workers == 0 ||
         !thread->leased.load(std::memory_order_relaxed) ||  // Relaxed: our own store.
         (thread->slot->jobs[self.frame->priority].deque.size() >= enough_forks &&
          seam.driver.load() == nullptr);
}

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
