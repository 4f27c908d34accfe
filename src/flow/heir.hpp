// Finishing a job that only its continuation can still see, with no atomic update.
//
// A continuation holds a reference to its source, and uses it only once that has finished. So when a job has
// such an heir, and no reference but the heir's and its own, nobody can wait for it, cancel it or give it a
// dependency. That is true of every link but the last in a chain of `then`s.
#pragma once

#include <atomic>

#include "flow/completion.hpp"
#include "scheduler/queue_lock.hpp"

namespace weft::detail {

/// Makes `heir`, which has no other dependency, wait for `source`. False if that has finished.
WEFT_ALWAYS_INLINE bool enlist_heir(Completion& source, Completion& heir) {
  Edge& edge = heir.make_first_edge();
  edge.tag = static_cast<std::int64_t>(Waiting::for_outcome);
  heir.unmet.store(1, std::memory_order_relaxed);  // Relaxed: the queue publishes it.
  QueueLock lock(source.state);
  if (lock.value != 0) return false;
  lock.push_back(edge);
  // Release: pairs with is_out_of_sight(), whose caller then finds the queue locked, or the edge in it.
  source.heir.store(&heir, std::memory_order_release);
  return true;
}

/// For a job that has not finished. Acquire: pairs with enlist_heir().
WEFT_ALWAYS_INLINE bool is_out_of_sight(const Completion& job) {
  return job.heir.load(std::memory_order_acquire) != nullptr && job.references() == 2;
}

/// For a job that has run well, and declared nothing. Gives its heir, if that is all that waits for it and
/// both are out of sight.
WEFT_ALWAYS_INLINE Completion* find_sole_heir(const Completion& job) {
  // Acquire: pairs with the store that ends a QueueLock, and carries the list.
  if (!is_out_of_sight(job) || job.state.word.load(std::memory_order_acquire) != WaitQueue::has_waiters)
    return nullptr;
  Completion& heir = *job.heir;
  const Waiter* const edge = &heir.first_edge;
  return edge->next == edge && is_out_of_sight(heir) && heir.unmet == 1 ? &heir : nullptr;
}

/// What Releaser::finish() would do to the two. Relaxed: the caller runs the heir itself.
WEFT_ALWAYS_INLINE void hand_over_to_heir(Completion& job, Completion& heir) {
  constexpr auto ran_well = static_cast<std::int64_t>(Outcome::done) | Completion::ran_bit;
  job.state.first = heir.first_edge.previous = nullptr;
  job.state.word.store(WaitQueue::word_of(ran_well), std::memory_order_relaxed);
  job.release_one_of_two();
  heir.unmet.store(0, std::memory_order_relaxed);
}

}  // namespace weft::detail
