// The work-stealing deque of Chase and Lev, with a fixed capacity.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/adaptive_fence.hpp"
#include "platform/fence.hpp"
#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// One owner pushes and pops at the newest end. Any thread steals from the oldest. Every call on one deque
/// must be given the same fence: its owner's.
template <class T, std::int64_t Capacity>
class StealDeque {
 public:
  /// A hint, unless the caller has ordered it with fences.
  std::int64_t size() const { return newest_position() - oldest_position(); }

  /// Hints that tell whether either end has moved.
  std::int64_t oldest_position() const { return top_.load(std::memory_order_relaxed); }
  std::int64_t newest_position() const { return bottom_.load(std::memory_order_relaxed); }

  /// For the owner. False if it is full.
  [[nodiscard]] bool push(T& item) {
    const std::int64_t bottom = newest_position();
    // Acquire: pairs with claim(), so that a cell is reused only after its thief has read it.
    if (bottom - top_.load(std::memory_order_acquire) >= Capacity) return false;
    cell(bottom).store(&item, std::memory_order_relaxed);
    // Release: carries the cell and the item to steal().
    bottom_.store(bottom + 1, std::memory_order_release);
    return true;
  }

  /// For the owner: the newest item, or null.
  WEFT_ALWAYS_INLINE T* pop(AdaptiveFence& fence) {
    const std::int64_t last = newest_position() - 1;
    if (last < oldest_position()) return nullptr;

    // Release: pairs with steal(). A thief that reads this store still needs the older items.
    bottom_.store(last, std::memory_order_release);
    if (fence.try_skip() && oldest_position() < last) return cell(last).load(std::memory_order_relaxed);
    return finish_pop(fence);
  }

  /// For the owner: takes the `count` oldest items, if there are so many and no thief interferes, and shows
  /// them to `visit`, oldest first. It needs no fence, because the owner is not popping meanwhile.
  template <class Visit>
  bool take_oldest(std::int64_t count, const Visit& visit) {
    const std::int64_t top = oldest_position();
    if (newest_position() - top < count || !claim(top, count)) return false;
    for (std::int64_t i = 0; i < count; ++i) visit(*cell(top + i).load(std::memory_order_relaxed));
    return true;
  }

  /// For other threads: the oldest item, or null if there is none or another thread got it.
  T* steal(AdaptiveFence& fence) {
    const std::int64_t top = oldest_position();
    platform::full_fence();  // Pairs with the fence in finish_pop().
    fence.settle();
    // Acquire: pairs with the owner's stores.
    if (top >= bottom_.load(std::memory_order_acquire)) return nullptr;
    T* const item = cell(top).load(std::memory_order_relaxed);
    return claim(top, 1) ? item : nullptr;
  }

 private:
  Atomic<T*>& cell(std::int64_t position) { return cells_[static_cast<std::size_t>(position) % Capacity]; }

  // Out of line, so that the loops that run tiny jobs keep their registers.
  WEFT_NOINLINE T* finish_pop(AdaptiveFence& fence) {
    const std::int64_t last = newest_position();
    fence.pass();  // Pairs with the fence in steal(): a thief sees the shorter deque, or we see its theft.
    const std::int64_t top = oldest_position();
    T* const item = cell(last).load(std::memory_order_relaxed);
    if (top < last) return item;

    const bool won_the_last = top == last && claim(top, 1);
    // Relaxed: the deque is empty now, so a thief that reads this store claims nothing.
    bottom_.store(last + 1, std::memory_order_relaxed);
    return won_the_last ? item : nullptr;
  }

  // Seq_cst: takes part in the argument of the two fences, and releases the cells to push().
  bool claim(std::int64_t top, std::int64_t count) { return top_.compare_exchange_strong(top, top + count); }

  // Both ends share a line: a steal needs both, so this halves its cache misses.
  Atomic<std::int64_t> top_{0};
  Atomic<std::int64_t> bottom_{0};
  std::array<Atomic<T*>, static_cast<std::size_t>(Capacity)> cells_{};
};

}  // namespace weft::detail
