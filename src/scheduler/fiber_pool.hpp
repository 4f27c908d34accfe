#pragma once

#include <cstddef>

#include "base/free_list.hpp"
#include "scheduler/fiber.hpp"
#include "scheduler/run_queues.hpp"
#include "scheduler/settings.hpp"

namespace weft::detail {

/// The free fibers. Each slot keeps one to hand, which any other may take when the pool is at its limit.
class FiberPool {
 public:
  FiberPool(const Settings& settings, Heap& heap, const RunQueues& queues);
  FiberPool(const FiberPool&) = delete;
  FiberPool& operator=(const FiberPool&) = delete;
  ~FiberPool();

  /// Null only at the limit.
  Fiber* take(Slot& slot) {
    if (Fiber* const spare = take_spare(slot)) return spare;
    return take_shared();
  }

  /// At the limit, the caller must then wake whoever lacked a fiber.
  void put(Slot& slot, Fiber& fiber) {
    // Relaxed: only the slot's owner fills it. Release: carries the fiber to take_spare().
    if (slot.spare_fiber.load(std::memory_order_relaxed) == nullptr) {
      slot.spare_fiber.store(&fiber, std::memory_order_release);
    } else {
      free_.put(fiber);
    }
  }

  unsigned size() const { return size_; }
  bool is_at_limit() const { return size_ == limit_; }

  /// Hints. The first is cheap, and leaves out the slots' spares.
  std::size_t shared_count() const { return free_.size(); }
  std::size_t free_count() const;

  /// Every fiber, through `next_made`.
  Fiber* first() const { return made_; }

 private:
  // Acquire: pairs with put().
  static Fiber* take_spare(Slot& slot) {
    if (slot.spare_fiber.load(std::memory_order_relaxed) == nullptr) return nullptr;
    return slot.spare_fiber.exchange(nullptr, std::memory_order_acquire);
  }

  Fiber* take_shared();
  Fiber* grow();

  const Settings& settings_;
  Heap& heap_;
  const RunQueues& queues_;
  const unsigned limit_;
  Atomic<unsigned> size_{0};
  Atomic<Fiber*> made_{nullptr};
  alignas(platform::false_sharing_range) FreeList<Fiber, 256> free_;
};

}  // namespace weft::detail
