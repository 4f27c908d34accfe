// Waiting on an address, as with a futex. The waker does not touch the object, which may be gone by then. So
// the object can be a plain word that is counted down with one fetch_sub, and no retry.
#pragma once

#include <array>
#include <cstdint>

#include "base/hash.hpp"
#include "platform/fence.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail {

class ParkingLot {
 public:
  /// Queues the waiter if `must_wait()`. It may be woken for no reason.
  template <class Condition>
  bool enlist(const void* address, Waiter& waiter, const Condition& must_wait) {
    QueueLock lock(bucket_of(address));
    platform::fence_after_update();  // Pairs with wake(): we see the change, or it sees the bucket in use.
    if (!must_wait()) return false;
    waiter.tag = tag_of(address);
    lock.push_back(waiter);
    return true;
  }

  /// After changing what the waiters look at.
  void wake(const void* address) {
    WaitQueue& bucket = bucket_of(address);
    platform::full_fence();
    if (bucket.word.load(std::memory_order_relaxed) == 0) return;  // Relaxed: the fence orders it.
    QueueLock(bucket).release_if([&](const Waiter& waiter) { return waiter.tag == tag_of(address); });
  }

 private:
  static constexpr unsigned bucket_bits = 8;

  static std::int64_t tag_of(const void* address) { return reinterpret_cast<std::intptr_t>(address); }

  WaitQueue& bucket_of(const void* address) { return buckets_[hash_address(address, bucket_bits)]; }

  std::array<WaitQueue, 1U << bucket_bits> buckets_;
};

}  // namespace weft::detail
