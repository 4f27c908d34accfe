// What a thread does on its scheduler stack: it searches, sleeps, and goes to work.
#pragma once

#include <cstdint>

#include "base/stopwatch.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/worker/scheduler_stack.hpp"

namespace weft::detail {

/// Tells a plain thread that keeps to urgent work when it must take any: the workers are stuck, perhaps for
/// lack of the very job that it has left to them.
class WorkerWatch {
 public:
  /// When to ask again. `never` once they are stuck.
  Deadline check(const Registry& registry);
  bool are_stuck() const { return are_stuck_; }

 private:
  Deadline next_check_ = {};
  std::uint64_t progress_ = ~std::uint64_t{0};
  bool are_stuck_ = false;
};

/// Runs queued work on pooled fibers, and sleeps when there is none, until the terms call the thread back.
/// Under an EnterGuard with a slot of the thread's own.
void serve(Thread& thread, const SchedulerStack::Terms& terms, WorkerWatch& watch);

/// How long a thread may spin, if `usual` is what it would like.
Nanoseconds spin_limit(const Registry& registry, Nanoseconds usual);

/// Between two looks of a thread that spins.
void pause_between_looks(const Registry& registry, Nanoseconds so_far, FunctionRef<bool()> is_called);

}  // namespace weft::detail
