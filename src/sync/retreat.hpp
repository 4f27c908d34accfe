// Keeps std::lock and std::scoped_lock from going round for ever on locks that are handed on in order.
//
// They take one lock and try the other; if that fails they let go, and wait for the other. While both locks
// have such a queue, each is always with somebody who is about to fail. So a caller that keeps retreating in
// this way is not handed the lock. It is woken when its turn comes, and the lock stays free meanwhile for
// whoever is running and has the other.
#pragma once

#include <utility>

#include "scheduler/job/fiber.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail::retreat {

/// Passes `succeeded` on.
inline bool note_try(Fiber& self, const WaitQueue& lock, bool succeeded) {
  self.retreat = {.refused_by = succeeded ? nullptr : &lock, .rounds = self.retreat.rounds};
  return succeeded;
}

inline void note_unlock(Fiber& self) { self.retreat.has_let_go = true; }

/// For a caller that is about to take `lock`: how often it should barge before it has the lock handed to it.
WEFT_ALWAYS_INLINE unsigned times_to_barge(Fiber& self, const WaitQueue& lock, Deadline deadline) {
  constexpr unsigned free_rounds = 2;
  constexpr unsigned most_barges = 16;
  const Retreat last = std::exchange(self.retreat, {});
  if (last.refused_by != &lock || !last.has_let_go || deadline != never) [[likely]] {
    return 0;
  }
  self.retreat.rounds = last.rounds + 1;
  return self.retreat.rounds > free_rounds ? most_barges : 0;
}

}  // namespace weft::detail::retreat
