#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "base/spin_lock.hpp"
#include "scheduler/registry/settings.hpp"
#include "scheduler/registry/slot.hpp"

namespace weft::detail {

/// The free fibers. Each slot keeps one to hand, which any other may take when the pool is at its limit.
class FiberPool {
 public:
  using Entry = void (*)(void* fiber);

  FiberPool(const Settings& settings, Heap& heap, std::span<Slot> slots, Entry entry);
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
      put_shared(fiber, recent);
    }
  }

  unsigned size() const { return made_count_; }
  bool is_at_limit() const { return is_at_limit_; }

  /// Hints. The first is cheap, and leaves out the slots' spares.
  std::size_t shared_count() const { return counts_[recent] + counts_[stale] + counts_[discarded]; }
  std::size_t free_count() const;

  /// Whether a job should rather keep its fiber than make way for another, which might find none.
  bool is_short() const { return is_at_limit() && free_count() <= 2; }

  /// Every fiber, through `next_made`.
  Fiber* first() const { return made_; }

  /// Whether far more stacks lie idle than a frame needs.
  bool has_surplus() const { return counts_[recent] + counts_[stale] > stacks_to_keep; }

  /// Gives the OS back the memory of one stack that has been idle since the last age(). False if there is
  /// none. The caller must then wake whoever lacked a fiber.
  bool discard_a_stack();
  void age();

  /// Lets a pool whose last stack the OS refused try again.
  void retry_growth() { is_at_limit_ = size_ >= settings_.max_fibers; }

 private:
  friend struct DebugLayout;

  // The lists of free fibers, in the order in which they are used.
  enum Age : std::size_t { recent, stale, discarded };

  static constexpr std::size_t stacks_to_keep = 32;

  // Acquire: pairs with put().
  static Fiber* take_spare(Slot& slot) {
    if (slot.spare_fiber.load(std::memory_order_relaxed) == nullptr) return nullptr;
    return slot.spare_fiber.exchange(nullptr, std::memory_order_acquire);
  }

  Fiber* take_shared();
  Fiber* take_shared(Age age);
  void put_shared(Fiber& fiber, Age age);
  Fiber* grow();

  const Settings& settings_;
  Heap& heap_;
  const std::span<Slot> slots_;
  const Entry entry_;
  Atomic<bool> is_at_limit_{false};
  Atomic<bool> has_warned_{false};
  Atomic<unsigned> size_{0};  // With those being made, whose stacks the OS may yet refuse.
  Atomic<unsigned> made_count_{0};
  Atomic<Fiber*> made_{nullptr};

  alignas(platform::false_sharing_range) SpinLock lock_;
  std::array<Fiber*, 3> free_{};
  std::array<Relaxed<std::size_t>, 3> counts_{};
};

}  // namespace weft::detail
