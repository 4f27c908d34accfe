// Knowing that all work is done, without a counter that every job writes.
#pragma once

#include <atomic>
#include <cstdint>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// A count that one thread raises and any thread reads. Release and acquire pair with each other: a reader
/// who sees work end also sees it begin, on whichever slot that was, and sees what it wrote.
class Tally {
 public:
  void add(std::uint64_t count = 1) {
    count_.store(count_.load(std::memory_order_relaxed) + count, std::memory_order_release);
  }
  std::uint64_t read() const { return count_.load(std::memory_order_acquire); }

 private:
  Atomic<std::uint64_t> count_{0};
};

/// One slot's entries. Work may end on another slot than it began on, so only the sums mean anything.
struct Ledger {
  Tally begun;  // From being queued, through running and parking,
  Tally ended;  // until its `run` has returned.

  Tally held;      // From waiting for a dependency,
  Tally released;  // until it has begun.

  /// In this order, so that the work is never missing from both.
  void release_held() {
    begun.add();
    released.add();
  }
};

}  // namespace weft::detail
