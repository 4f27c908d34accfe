#pragma once

#include <cstddef>
#include <mutex>

#include "base/ring.hpp"
#include "base/spin_lock.hpp"
#include "weft/detail/relaxed.hpp"

namespace weft::detail {

/// The shared part of a pool: a lock-free ring, and behind it a locked list, through `T::next_free`, for what
/// a pool that has grown cannot fit there.
template <class T, std::size_t RingCapacity>
class FreeList {
 public:
  /// A hint, unless the caller has ordered it with fences.
  std::size_t size() const { return ring_.size() + surplus_size_; }

  void put(T& item) {
    if (ring_.push(item)) return;
    const std::lock_guard lock(surplus_lock_);
    if (surplus_ == nullptr) last_ = &item;
    item.next_free = surplus_;
    surplus_ = &item;
    surplus_size_ += 1;
  }

  /// Puts it behind all that are there.
  void put_last(T& item) {
    const std::lock_guard lock(surplus_lock_);
    item.next_free = nullptr;
    (surplus_ == nullptr ? surplus_ : last_->next_free) = &item;
    last_ = &item;
    surplus_size_ += 1;
  }

  T* take() {
    if (T* const item = ring_.pop()) return item;
    if (surplus_size_ == 0) return nullptr;
    const std::lock_guard lock(surplus_lock_);
    T* const item = surplus_;
    if (item == nullptr) return nullptr;
    surplus_ = item->next_free;
    surplus_size_ = surplus_size_ - 1;
    return item;
  }

 private:
  Ring<T, RingCapacity> ring_;
  SpinLock surplus_lock_;
  T* surplus_ = nullptr;
  T* last_ = nullptr;  // Of the list, unless that is empty.
  Relaxed<std::size_t> surplus_size_;
};

}  // namespace weft::detail
