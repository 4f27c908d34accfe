// Keeps std::lock and std::scoped_lock from going round for ever on locks that are handed on in order.
//
// They take one lock and try the other; if that fails they let go, and wait for the other. While both locks
// have such a queue, each is always with somebody who is about to fail. So a caller that keeps retreating in
// this way stays out of the queue for longer and longer, until the queues have run dry.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "scheduler/flag.hpp"
#include "scheduler/wait.hpp"

namespace weft::detail::retreat {

/// Passes `succeeded` on.
inline bool note_try(Fiber& self, const WaitQueue& lock, bool succeeded) {
  self.retreat = {.refused_by = succeeded ? nullptr : &lock, .rounds = self.retreat.rounds};
  return succeeded;
}

inline void note_unlock(Fiber& self) { self.retreat.has_let_go = true; }

WEFT_NOINLINE inline void stay_away(Fiber& self, unsigned rounds) {
  constexpr unsigned free_rounds = 2;
  constexpr unsigned most_doublings = 20;
  if (rounds <= free_rounds) return;
  const std::chrono::microseconds time(1 << std::min(rounds, most_doublings));
  WaitQueue never_raised;
  wait_until(self, {WaitReason::Kind::sleep, &never_raised}, never_raised, now() + time,
             [&](Waiter& waiter) { return flag::enlist(never_raised, waiter); });
}

/// Before a caller takes or waits for `lock`.
WEFT_ALWAYS_INLINE void pace(Fiber& self, const WaitQueue& lock, Deadline deadline) {
  const Retreat last = std::exchange(self.retreat, {});
  if (last.refused_by == &lock && last.has_let_go && deadline == never) [[unlikely]] {
    self.retreat.rounds = last.rounds + 1;
    if (lock.value() != 0) stay_away(self, self.retreat.rounds);
  }
}

}  // namespace weft::detail::retreat
