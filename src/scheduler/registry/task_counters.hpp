// Knowing that all work is done, without a counter that every job writes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

enum class Stage : std::uint8_t {
  held,       // Waiting for a dependency.
  under_way,  // Queued, running, parked or on a timer.
};

/// One slot's counts of the work that has entered and left each stage. They only grow, and only the slot's
/// thread writes them. Work may leave on another slot than it entered on, so only the sums mean anything.
class TaskCounters {
 public:
  void enter(Stage stage) { raise(entered_[static_cast<unsigned>(stage)]); }
  void leave(Stage stage) { raise(left_[static_cast<unsigned>(stage)]); }

  // Acquire and release pair with each other: a reader who sees work leave also sees it enter, on whichever
  // slot that was, and sees what it wrote.
  std::uint64_t entered(Stage stage) const {
    return entered_[static_cast<unsigned>(stage)].load(std::memory_order_acquire);
  }
  std::uint64_t left(Stage stage) const {
    return left_[static_cast<unsigned>(stage)].load(std::memory_order_acquire);
  }

 private:
  static void raise(Atomic<std::uint64_t>& count) {
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  std::array<Atomic<std::uint64_t>, 2> entered_{};
  std::array<Atomic<std::uint64_t>, 2> left_{};
};

}  // namespace weft::detail
