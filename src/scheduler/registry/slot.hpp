#pragma once

#include <array>
#include <cstdint>

#include "base/heap.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/queues/local_queue.hpp"
#include "scheduler/registry/backoff.hpp"
#include "scheduler/registry/task_counters.hpp"

namespace weft::detail {

struct Registry;

struct SlotStats {
  Relaxed<std::uint64_t> jobs_run, steals, parks, resumes, wakeups;
  Relaxed<std::int64_t> counters;  // Allocated less freed.
};

/// Everything that the scheduler keeps for one thread, grouped by who else reads it.
struct alignas(platform::false_sharing_range) Slot {
  Slot(Registry& owner, Heap& pools, unsigned place)
      : registry(owner), heap(pools), position(place), victim(place), random_(place + 1) {}

  /// What thread_slot() gives. The guest slot, which comes first, has none.
  unsigned index() const { return position - 1; }

  LocalQueue& queue(Level level) { return queues[static_cast<unsigned>(level)]; }
  const LocalQueue& queue(Level level) const { return queues[static_cast<unsigned>(level)]; }

  /// A number below `options`, by xorshift.
  unsigned random(std::size_t options) {
    random_ ^= random_ << 13U;
    random_ ^= random_ >> 17U;
    random_ ^= random_ << 5U;
    return static_cast<unsigned>(std::uint64_t{random_ * 0x9E37'79B9U} * options >> 32U);
  }

  // Thieves read these often.
  std::array<LocalQueue, level_count> queues;

  // Others read these often, and they seldom change.
  alignas(platform::false_sharing_range) Registry& registry;
  Heap& heap;
  const unsigned position;
  Atomic<Thread*> thread{nullptr};
  Atomic<Levels> sleeps_for{0};  // What a plain thread that is asleep here may be woken to run.

  // Others read these seldom, or never.
  alignas(platform::false_sharing_range) TaskCounters counters;
  SlotStats stats;
  Atomic<Fiber*> spare_fiber{nullptr};

  StealBackoff backoff;
  SpinBudget spin_budget;
  unsigned victim;                              // The position at which it last saw work.
  unsigned yields = 0;                          // Each favours another level.
  std::array<unsigned, level_count> streaks{};  // How often it has taken the newest work since the oldest.
  std::array<std::int64_t, level_count> backlogs{};  // Its fewest jobs since it took its oldest.
  std::array<unsigned, level_count> next_in_turn{};  // The deque from which it last took the oldest.
  std::array<unsigned, level_count> misses{};        // Searches of a level that found it empty.
  Heap::Cache cache;

 private:
  std::uint32_t random_;
};

}  // namespace weft::detail
