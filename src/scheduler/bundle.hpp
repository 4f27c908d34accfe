// The form in which a deque's overflow usually waits in an inbox.
//
// Following links through jobs that another core has written is a cache miss each, one after the other, and
// the rest of the inbox is hidden meanwhile. A bundle is taken in one step, and its jobs are fetched
// together.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <new>
#include <span>
#include <utility>

#include "base/spin_lock.hpp"
#include "platform/cpu.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

struct alignas(platform::cache_line) Bundle : Work {
  static constexpr std::size_t size = 128;

  /// For what is in a JobLane, which holds no fibers.
  static Bundle* from(Work& work) { return work.run == nullptr ? static_cast<Bundle*>(&work) : nullptr; }

  std::array<Work*, size> jobs{};  // Oldest first.
};

/// A fixed number of them, because a push may not allocate. Their memory is first touched when they are
/// needed.
class alignas(platform::false_sharing_range) BundlePool {
 public:
  explicit BundlePool(std::span<Bundle> unconstructed) : unused_(unconstructed) {}

  /// Null if all are in use.
  Bundle* try_take() {
    std::unique_lock lock(lock_);
    if (free_ != nullptr) return static_cast<Bundle*>(std::exchange(free_, free_->next));
    if (unused_.empty()) return nullptr;
    void* const memory = std::exchange(unused_, unused_.subspan(1)).data();
    lock.unlock();
    return ::new (memory) Bundle;
  }

  void put(Bundle& bundle) {
    const std::lock_guard lock(lock_);
    bundle.next = std::exchange(free_, &bundle);
  }

 private:
  SpinLock lock_;
  Work* free_ = nullptr;
  std::span<Bundle> unused_;
};

}  // namespace weft::detail
