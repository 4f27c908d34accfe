#include "scheduler/wait/guest.hpp"

#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/permits.hpp"
#include "scheduler/worker/blocking_pool.hpp"

namespace weft::detail {

void wait_for_guests_turn(Fiber& self) {
  WaitQueue& turns = static_cast<BlockingPool&>(*EnterGuard(self).slot().registry.blocking_pool).slot_permits;
  wait(self, {WaitReason::Kind::semaphore, &turns, "thread slots for blocking calls"},
       [&](Waiter& waiter) { return permits::enlist(turns, waiter); });
  self.thread->is_guest = false;
}

}  // namespace weft::detail
