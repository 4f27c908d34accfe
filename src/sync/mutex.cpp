#include "weft/mutex.hpp"

#include "scheduler/thread.hpp"
#include "scheduler/wait.hpp"
#include "sync/lock_misuse.hpp"
#include "sync/ownership.hpp"

namespace weft {

void Mutex::lock() { lock_until(detail::never); }

WEFT_NOINLINE bool Mutex::lock_until(detail::Deadline deadline) {
  using namespace detail;
  Fiber& self = this_fiber_on_entry();
  checkpoint({"locks mutex", name_});
  const ownership::Holder me = ownership::holder_for(self.frame);
  if (ownership::try_take(queue_, me)) return true;
  const WaitReason reason{WaitReason::Kind::mutex, &queue_, name_};
  if (queue_.value() == me) abort_locked_twice(self, reason);
  return wait_until(self, reason, queue_, deadline,
                    [this, me](Waiter& waiter) { return ownership::enlist(queue_, waiter, me); });
}

bool Mutex::try_lock() {
  detail::checkpoint({"tries mutex", name_});
  return detail::ownership::try_take(queue_, detail::ownership::holder_for(detail::this_fiber().frame));
}

WEFT_NOINLINE void Mutex::unlock() {
  using namespace detail;
  const Fiber& self = this_fiber_on_entry();
  const Checkpoints checkpoints({"unlocks mutex", name_});
  if (!ownership::give_up(queue_, ownership::holder_for(self.frame))) {
    abort_not_held(self, {WaitReason::Kind::mutex, &queue_, name_});
  }
}

}  // namespace weft
