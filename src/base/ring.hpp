// A bounded queue for any number of producers and consumers, after Dmitry Vyukov's design.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// Neither call ever waits. In exchange either may fail early, while another thread is midway through the
/// cell that it needs.
template <class T, std::size_t Capacity>
class Ring {
 public:
  Ring() {
    for (std::size_t i = 0; i < Capacity; ++i) cells_[i].turn.store(i, std::memory_order_relaxed);
  }

  /// A hint, unless the caller has ordered it with fences.
  std::size_t size() const {
    const std::uint64_t pops = pops_.load(std::memory_order_relaxed);
    const std::uint64_t pushes = pushes_.load(std::memory_order_relaxed);
    return pushes > pops ? pushes - pops : 0;
  }

  [[nodiscard]] bool push(T& item) {
    std::uint64_t position = 0;
    Cell* const cell = claim(pushes_, 0, position);
    if (cell == nullptr) return false;
    cell->item = &item;
    // Release: carries the item to the claim() of the pop at this position.
    cell->turn.store(position + 1, std::memory_order_release);
    return true;
  }

  T* pop() {
    std::uint64_t position = 0;
    Cell* const cell = claim(pops_, 1, position);
    if (cell == nullptr) return nullptr;
    T* const item = cell->item;
    // Release: tells the claim() of the push one lap on that the cell has been read.
    cell->turn.store(position + Capacity, std::memory_order_release);
    return item;
  }

 private:
  struct Cell {
    Atomic<std::uint64_t> turn{0};  // The position that may fill it, or that plus 1 once it is full.
    T* item = nullptr;
  };

  // The cursors are relaxed: they only hand out positions, and each cell's `turn` publishes its item.
  Cell* claim(Atomic<std::uint64_t>& cursor, std::uint64_t lead, std::uint64_t& position) {
    position = cursor.load(std::memory_order_relaxed);
    for (;;) {
      Cell& cell = cells_[position % Capacity];
      // Acquire: pairs with the stores in push() and pop().
      if (cell.turn.load(std::memory_order_acquire) < position + lead) return nullptr;
      if (cursor.compare_exchange_weak(position, position + 1, std::memory_order_relaxed)) return &cell;
    }
  }

  Atomic<std::uint64_t> pushes_{0};
  std::array<Cell, Capacity> cells_;  // Between the cursors, to keep them off each other's cache line.
  Atomic<std::uint64_t> pops_{0};
};

}  // namespace weft::detail
