#include "scheduler/wait/interruption.hpp"

#include "scheduler/job/group_state.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait/wait_record.hpp"
#include "scheduler/wait_queue/flag.hpp"
#include "weft/detail/memory.hpp"

namespace weft::detail {
namespace {

// Under FrozenStacks.
void withdraw_if_interrupted(const Fiber& fiber, Chain<Waiter>& woken) {
  Wait* const wait = fiber.waiting.read();
  if (wait == nullptr || !wait->reason.is_interruptible() || !is_interrupted(wait->context.job)) return;
  if (wait->ending != Waiter::Ending::none) return;  // Its object may be gone.
  QueueLock lock(*static_cast<WaitQueue*>(wait->reason.object));
  if (lock.remove(*wait) && wait->claim(Waiter::Ending::signalled)) woken.push_back(*wait);
}

}  // namespace

bool is_interrupted(const Job* job) {
  return job != nullptr && job->cancel != nullptr && !job->is_shielded &&
         (is_cancel_requested(*job->cancel) || is_group_cancelled(*job->origin));
}

/// It has a reference to itself while it is queued, since it may be woken after the wait has returned.
struct Interruptible::Link : Counted, Waiter {
  explicit Link(Fiber& waiting) : Counted(destroy_pooled_as<Link, Counted>, 2), fiber(&waiting) {
    wake = [](Waiter& waiter) {
      const auto link = Ref<Link>::adopt(&static_cast<Link&>(waiter));
      Chain<Waiter> woken;
      if (const EnterGuard guard(this_fiber()); const Fiber* const waiting_fiber = link->fiber) {
        const FrozenStacks frozen;
        withdraw_if_interrupted(*waiting_fiber, woken);
      }
      wake_all(woken);
    };
  }

  Atomic<Fiber*> fiber;  // While this is set, its scheduler is the living one.
};

Interruptible::Interruptible(Fiber& self)
    : request_(self.current->job != nullptr ? self.current->job->cancel : nullptr) {
  if (request_ == nullptr) return;
  link_ = Ref<Link>::adopt(&make_pooled<Link>(self));
  if (!flag::enlist(*request_, *link_)) link_->release();
}

Interruptible::~Interruptible() {
  if (request_ == nullptr) return;
  link_->fiber = nullptr;
  if (QueueLock(*request_).remove(*link_)) link_->release();
}

void interrupt_cancelled_waits(Fiber& self) {
  Chain<Waiter> woken;
  if (const EnterGuard guard(self); guard) {
    const FrozenStacks frozen;
    for_each_fiber(guard.slot().registry, [&](const Fiber& fiber) { withdraw_if_interrupted(fiber, woken); });
  }
  wake_all(woken);
}

}  // namespace weft::detail
