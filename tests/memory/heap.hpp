// Counts what the whole process takes from operator new, which this executable replaces.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <vector>
#include <weft/detail/pool_vector.hpp>

#include "support/fixture.hpp"

namespace weft::test {

inline std::atomic<std::size_t> heap_allocations = 0;
inline std::atomic<std::size_t> heap_bytes = 0;  // Handed out and not yet returned.

inline std::size_t allocations_in(const Action& action) {
  const std::size_t before = heap_allocations;
  action();
  return heap_allocations - before;
}

/// A wait that lends its priority keeps short lists. How long they get, and on which threads, is up to
/// timing.
inline void grow_the_pools_of_short_lists() {
  for (std::size_t length = 1; length <= 256; length *= 2) {
    const std::vector<detail::PoolVector<void*>> lists(1024, detail::PoolVector<void*>(length));
  }
}

/// Expects that `frame(size)` allocates nothing once larger frames have run.
inline void expect_no_allocation_once_warm(const std::function<void(std::size_t size)>& frame) {
  // Pools grow to the peak demand, and each thread's cache may hold some of their blocks. With the workers
  // held back the peak does not depend on the schedule, and it leaves enough to fill every cache.
  grow_the_pools_of_short_lists();
  {
    const BusyWorkers busy;
    frame(8192);
  }
  for (int round = 0; round < 10; ++round) {
    frame(512);
  }
  const Action frames = [&] {
    for (int round = 0; round < 50; ++round) {
      frame(32);
    }
  };
  EXPECT_EQ(allocations_in(frames), 0U);
}

/// A scheduler without workers, so that work stays queued, whose memory is counted.
class MeteredScheduler {
 public:
  /// How far the heap has grown since it started. Unlike `Config::memory`, that leaves nothing out.
  [[nodiscard]] std::size_t bytes() const { return std::max(heap_bytes.load(), at_start_) - at_start_; }

 private:
  CountingMemory memory_;  // Takes its blocks from the heap.
  CheckedScheduler scheduler_{Config{.workers = 0, .memory = &memory_}};
  std::size_t at_start_ = heap_bytes;
};

}  // namespace weft::test
