// Seeing to it that a thread comes for queued work. README.md, beside this file, has the protocol.
#pragma once

#include "scheduler/registry/registry.hpp"

namespace weft::detail {

/// Sees to it that so many threads are on their way to work of this level, as far as there are sleepers.
void wake_for(Slot& own, Level level, unsigned threads);

/// Wakes sleepers until so many workers are awake, or a few if that is far off.
void wake_until(Slot& own, unsigned workers_awake);

/// Wakes sleepers if there is work for them. For a thread that others may have been counting on: it has
/// stopped searching, or has held the background permit or the fiber that they lacked.
void pass_the_wake_on(Slot& own);

/// For work that has come to lie in an empty deque, after a fence.
void announce(Slot& own, Level level);

/// Marks a level as empty, unless it is not.
void deactivate(Slot& own, Level level);

/// Pushes to one of the slot's deques, and announces that. Says whether it was empty.
template <std::int64_t Capacity>
WEFT_ALWAYS_INLINE bool push(Slot& own, StealDeque<Capacity>& deque, Work& work, Level level) {
  deque.push(work);
  platform::full_fence();  // Pairs with those before a look at every queue.
  if (!deque.was_empty()) return false;
  announce(own, level);
  return true;
}

}  // namespace weft::detail
