#include "weft/mutex.hpp"

#include "base/stopwatch.hpp"
#include "scheduler/core.hpp"
#include "scheduler/thread.hpp"
#include "scheduler/wait.hpp"
#include "sync/lock_misuse.hpp"
#include "sync/ownership.hpp"
#include "sync/retreat.hpp"

namespace weft {
namespace detail {
namespace {

// Once jobs queue for a busy mutex they go on queueing, and each lock costs a switch. So a job that would be
// the first in the queue spins for a moment before it joins. It never gets ahead of one that has joined.
bool take_before_queueing(WaitQueue& queue, ownership::Holder me) {
  constexpr int attempts = 32;
  constexpr Nanoseconds between_attempts = 400;  // Each takes the cache line from the holder.
  if (is_simulated() || (outline.slots != 0 && outline.workers == 0)) return false;
  for (int attempt = 0; attempt < attempts && !has_waiters(queue); ++attempt) {
    spin_until(between_attempts, [] { return false; });
    if (ownership::snatch(queue, me)) return true;
  }
  return false;
}

}  // namespace
}  // namespace detail

void Mutex::lock() { lock_until(detail::never); }

WEFT_NOINLINE bool Mutex::lock_until(detail::Deadline deadline) {
  using namespace detail;
  Fiber& self = this_fiber_on_entry();
  checkpoint({"locks mutex", name_});
  retreat::pace(self, queue_, deadline);
  const ownership::Holder me = ownership::holder_for(self.frame);
  if (ownership::snatch(queue_, me)) return true;
  const WaitReason reason{WaitReason::Kind::mutex, &queue_, name_};
  if (queue_.value() == me) abort_locked_twice(self, reason);
  if (deadline == never && take_before_queueing(queue_, me)) return true;
  return wait_until(self, reason, queue_, deadline,
                    [this, me](Waiter& waiter) { return ownership::enlist(queue_, waiter, me); });
}

bool Mutex::try_lock() {
  using namespace detail;
  checkpoint({"tries mutex", name_});
  Fiber& self = this_fiber();
  return retreat::note_try(self, queue_, ownership::try_take(queue_, ownership::holder_for(self.frame)));
}

WEFT_NOINLINE void Mutex::unlock() {
  using namespace detail;
  Fiber& self = this_fiber_on_entry();
  const Checkpoints checkpoints({"unlocks mutex", name_});
  retreat::note_unlock(self);
  if (!ownership::give_up(queue_, ownership::holder_for(self.frame))) {
    abort_not_held(self, {WaitReason::Kind::mutex, &queue_, name_});
  }
}

}  // namespace weft
