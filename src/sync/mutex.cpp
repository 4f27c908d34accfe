#include "weft/mutex.hpp"

#include "base/stopwatch.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait/lender.hpp"
#include "scheduler/wait/wait.hpp"
#include "sync/lock_misuse.hpp"
#include "sync/ownership.hpp"
#include "sync/retreat.hpp"
#include "weft/detail/coroutine_stack.hpp"

namespace weft {
namespace detail {
namespace {

using ownership::Holder;

Holder as_holder(const Fiber& self) {
  return ownership::holder_for(self.current.get(), self.current->priority);
}

// Once jobs queue for a busy mutex they go on queueing, and each lock costs a switch. So a job that would be
// the first in the queue spins for a moment before it joins. It never gets ahead of one that has joined.
bool take_before_queueing(WaitQueue& queue, Holder me) {
  constexpr int attempts = 32;
  constexpr Nanoseconds between_attempts = 400;  // Each takes the cache line from the holder.
  if (is_simulated() || (outline.slots != 0 && outline.workers == 0)) return false;
  tell_observer([](Observer& observer) { observer.spins(); });
  for (int attempt = 0; attempt < attempts && !has_waiters(queue); ++attempt) {
    spin_until(between_attempts, [] { return false; });
    if (ownership::snatch(queue, me)) return true;
  }
  return false;
}

// A waiter needs the holder, and everyone who will hold it first. One that is urgent enough has seen to those
// before it. A wait that has yet to be queued lends when it is.
void lend_to_holders(void* queue, Lender& lender) {
  const auto raise = [&](Holder& holder) {
    if (ownership::priority_of(holder) <= lender.priority()) return false;
    holder = ownership::with_priority(holder, lender.priority());
    return true;
  };
  const auto reach_if_coroutine = [&](Holder holder) {
    const CoroutineStack* const stack = ownership::stack_of(holder);
    if (stack != nullptr) lender.reach_coroutine(Ref<Counted>::share(static_cast<Completion*>(stack->group)));
    return stack != nullptr;
  };
  QueueLock lock(*static_cast<WaitQueue*>(queue));
  Waiter* waiter = lender.followed_wait();
  if (waiter->previous == nullptr) return;
  raise(waiter->tag);
  while (waiter != lock.front()) {
    waiter = waiter->previous;
    if (!raise(waiter->tag)) return;
    if (!reach_if_coroutine(waiter->tag)) lender.reach_waiter(static_cast<Wait&>(*waiter));
  }
  if (raise(lock.value) && !reach_if_coroutine(lock.value))
    lender.reach_holder(ownership::context_of(lock.value));
}

WEFT_NOINLINE bool wait_for_mutex(Fiber& self, WaitQueue& queue, const char* name, Deadline deadline,
                                  unsigned barges) {
  const WaitReason reason{WaitReason::Kind::mutex, &queue, name, {}, lend_to_holders};
  const JobContext* const me = self.current.get();
  const auto holds_it = [&] { return ownership::context_of(queue.value()) == me; };
  if (holds_it()) abort_locked_twice(self, reason);
  if (deadline == never && take_before_queueing(queue, as_holder(self))) return true;

  for (;; --barges) {
    const bool in_time = wait_until(self, reason, queue, deadline, [&](Waiter& waiter) {
      Fiber& fiber = self;  // The wait may be over as soon as it is queued.
      const Holder tag =
          ownership::holder_for(me, urgency_of(fiber.ready_level)) | (barges != 0 ? ownership::barges : 0);
      const ownership::Enlisted enlisted = ownership::enlist(queue, waiter, tag);
      if (enlisted == ownership::Enlisted::queued_behind_less_urgent) lend_through_wait(this_fiber(), fiber);
      return enlisted != ownership::Enlisted::holds_it;
    });
    if (barges == 0) return in_time;
    if (holds_it() || ownership::try_take(queue, as_holder(self))) return true;
  }
}

bool note_taken(Fiber& self, const WaitQueue& queue, const char* name, bool is_taken) {
  if (!is_taken) return false;
  ++self.current->mutexes_held;
  tell_observer([&](Observer& observer) { observer.acquired({WaitReason::Kind::mutex, &queue, name}); });
  return true;
}

}  // namespace
}  // namespace detail

void Mutex::lock() { lock_until(detail::never); }

WEFT_NOINLINE bool Mutex::lock_until(detail::Deadline deadline) {
  using namespace detail;
  Fiber& self = this_fiber_on_entry();
  checkpoint({"locks mutex", name_});
  const unsigned barges = retreat::times_to_barge(self, queue_, deadline);
  return note_taken(
      self, queue_, name_,
      ownership::snatch(queue_, as_holder(self)) || wait_for_mutex(self, queue_, name_, deadline, barges));
}

bool Mutex::try_lock() {
  using namespace detail;
  checkpoint({"tries mutex", name_});
  Fiber& self = this_fiber();
  return note_taken(self, queue_, name_,
                    retreat::note_try(self, queue_, ownership::try_take(queue_, as_holder(self))));
}

WEFT_NOINLINE void Mutex::unlock() {
  using namespace detail;
  Fiber& self = this_fiber_on_entry();
  const Checkpoints checkpoints({"unlocks mutex", name_});
  retreat::note_unlock(self);
  tell_observer([&](Observer& observer) { observer.releases({WaitReason::Kind::mutex, &queue_, name_}); });
  if (!ownership::give_up(queue_, self.current.get()))
    abort_not_held(self, {WaitReason::Kind::mutex, &queue_, name_});
  self.current->note_unlock();
}

}  // namespace weft
