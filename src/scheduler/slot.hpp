#pragma once

#include <cstdint>

#include "base/adaptive_fence.hpp"
#include "base/heap.hpp"
#include "scheduler/bands.hpp"
#include "scheduler/lanes.hpp"
#include "scheduler/ledger.hpp"
#include "scheduler/pace.hpp"

namespace weft::detail {

struct Core;
struct Thread;

struct SlotStats {
  Relaxed<std::uint64_t> jobs_run, steals, parks, resumes, wakeups;
  Relaxed<std::int64_t> counters;  // Allocated less freed.
};

/// Everything that the scheduler keeps for one thread, grouped by who else reads it.
struct alignas(platform::false_sharing_range) Slot {
  Slot(Core& owner, Heap& pools, BundlePool& bundles, unsigned place)
      : jobs{{JobLane(bundles), JobLane(bundles), JobLane(bundles), JobLane(bundles)}},
        core(owner),
        heap(pools),
        position(place) {}

  /// What thread_slot() gives. The guest slot, which comes first, has none.
  unsigned index() const { return position - 1; }

  // Thieves read these often.
  PerBand<ReadyLane> ready;
  PerBand<JobLane> jobs;

  // Others read these often, and they seldom change.
  alignas(platform::false_sharing_range) Core& core;
  Heap& heap;
  const unsigned position;
  Atomic<Thread*> thread{nullptr};
  AdaptiveFence fence;

  // Others read these seldom, or never.
  alignas(platform::false_sharing_range) Ledger ledger;
  SlotStats stats;
  Atomic<Fiber*> spare_fiber{nullptr};
  Relaxed<bool> idle{true};
  FencePace fence_pace;
  StealPace steal_pace;
  BacklogPace backlog_pace;
  SpinBudget spin_budget;
  unsigned last_victim = 0;
  unsigned yields = 0;
  bool last_loop_was_helped = false;
  PerBand<unsigned> misses{};  // Searches of a band that found it empty.
  Heap::Cache cache;
};

}  // namespace weft::detail
