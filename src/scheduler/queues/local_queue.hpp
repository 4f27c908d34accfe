#pragma once

#include <cstdint>

#include "scheduler/queues/level.hpp"
#include "scheduler/queues/steal_deque.hpp"

namespace weft::detail {

/// What one slot has queued at one level.
struct LocalQueue {
  /// How much of it could keep a thread busy. Without a fiber to start work on, that is the ready ones alone.
  std::int64_t size(bool has_fiber = true) const {
    return ready.size() + (has_fiber ? forks.size() + jobs.size() : 0);
  }

  StealDeque<64> ready;  // Fibers that are done waiting. Everyone takes the oldest.
  StealDeque<64> forks;  // Arms of joins and invitations to loops. They leave it only to be run.
  StealDeque<256> jobs;  // Thieves take half.

  // The calls that those forks are nested in, as a Bloom filter. It seldom changes, and only under their
  // lock.
  alignas(platform::cache_line) Relaxed<std::uint64_t> fork_lineage;
};

/// Work that has been taken from a queue.
struct Found {
  Work* work = nullptr;
  Level level = Level::normal;

  bool is_job() const { return work != nullptr && work->run != nullptr; }
};

}  // namespace weft::detail
