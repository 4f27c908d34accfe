#pragma once

#include "scheduler/job/thread.hpp"

namespace weft::detail {

void wait_for_guests_turn(Fiber& self);

/// For a caller that cannot do without a slot. A thread of the blocking pool may then take an external one
/// until its call ends. Only a few do at once, so that some are left for the user's threads.
inline void admit_guest(Fiber& self) {
  if (self.thread->is_guest) [[unlikely]] {
    wait_for_guests_turn(self);
  }
}

}  // namespace weft::detail
