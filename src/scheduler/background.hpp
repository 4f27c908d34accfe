// The turns that limit how many workers run background work at once. A thread holds one, not a job.
#pragma once

#include "scheduler/home.hpp"
#include "scheduler/permits.hpp"
#include "scheduler/submit.hpp"

namespace weft::detail {

/// Whether the thread has a turn or, by the look of it, could get one. Inside jobs::assist_one() the turn
/// belongs to the caller, so the thread neither takes nor gives up one there.
inline bool may_run_background(const Thread& thread) {
  const Core& core = thread.slot->core;
  if (thread.holds_turn || !core.settings.keeps_background_apart()) return true;
  return thread.is_worker && !thread.home->runs_one_job() && core.background_turns.value() > 0;
}

/// For a thread that may_run_background().
inline bool take_turn(Thread& thread) {
  Core& core = thread.slot->core;
  if (thread.holds_turn || !core.settings.keeps_background_apart()) return true;
  thread.holds_turn = permits::try_take(core.background_turns);
  return thread.holds_turn;
}

inline void return_turn(Thread& thread) {
  thread.holds_turn = false;
  permits::give(thread.slot->core.background_turns, 1);
  pass_the_wake_on(*thread.slot);
}

/// A job that has blocked its thread, and now wants its turn back, goes before all other background work.
inline bool owes_its_turn(const Thread& thread) {
  return thread.holds_turn && has_waiters(thread.slot->core.background_turns);
}

/// For a thread that goes on to anything but background work.
inline void give_up_turn(Thread& thread) {
  if (thread.holds_turn && !thread.home->runs_one_job()) [[unlikely]] {
    return_turn(thread);
  }
}

}  // namespace weft::detail
