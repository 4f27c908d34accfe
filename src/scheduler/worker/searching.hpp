// A thread's steps into and out of searching. wake/README.md says what each is for.
#pragma once

#include <utility>

#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wake/wake.hpp"

namespace weft::detail {

/// Only workers are counted on. A plain thread may not run everything, and may leave at any moment.
inline void start_searching(Thread& thread) {
  if (std::exchange(thread.searching, true)) return;
  if (thread.is_worker) thread.slot->registry.idle.start_searching(thread.slot->index());
  note_quiet(thread.slot->registry);
}

inline void stop_searching(Thread& thread) {
  if (!std::exchange(thread.searching, false)) return;
  IdleThreads& idle = thread.slot->registry.idle;
  const bool may_be_last = thread.is_worker && idle.stop_searching(thread.slot->index());
  const bool was_roused = std::exchange(thread.was_roused, false);
  if (was_roused || (may_be_last && idle.sleepers() != 0 && idle.count_searchers(1) == 0))
    pass_the_wake_on(*thread.slot);
}

}  // namespace weft::detail
