// How the helpers of a loop or join tell its caller what it needs to know.
#pragma once

#include <cstdint>

#include "base/hash.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail {

/// The group of a call's forks. It lies on the caller's stack.
struct Latch : JobGroup {
  static constexpr unsigned done = 1;
  static constexpr unsigned body_waited = 2;  // So the caller may give up its thread.
  static constexpr unsigned blocked = 4;      // The caller sleeps, and wants to hear of nested work.

  explicit Latch(const Fiber& caller) : outer(caller.helping), lineage(caller.lineage) {}

  std::uint64_t bloom_bit() const { return std::uint64_t{1} << hash_address(this, 6); }

  bool is_within(const Latch& call) const {
    const Latch* latch = this;
    while (latch != nullptr && latch != &call) latch = latch->outer;
    return latch != nullptr;
  }

  /// After `done`, the latch may be gone.
  void signal(Registry& registry, unsigned news) {
    state.fetch_or(news);
    registry.parking_lot.wake(this);
  }

  Latch* const outer;           // The call that the caller was helping with.
  const std::uint64_t lineage;  // The bloom_bit() of that, and of all further out.
  Atomic<unsigned> state{0};
};

/// For a fiber that is about to wait. The callers that it works for may be the only threads left to run what
/// it waits for.
WEFT_ALWAYS_INLINE void release_callers(const Fiber& helper) {
  for (Latch* latch = helper.helping; latch != nullptr; latch = latch->outer) {
    if ((latch->state & Latch::body_waited) == 0)
      latch->signal(helper.thread->slot->registry, Latch::body_waited);
  }
}

/// For a thread that has work of this call on offer, after a fence.
inline void wake_blocked_callers(Registry& registry, Latch& innermost) {
  for (Latch* latch = &innermost; latch != nullptr; latch = latch->outer) {
    if ((latch->state & Latch::blocked) == 0) continue;
    latch->state.fetch_and(~Latch::blocked);
    registry.parking_lot.wake(latch);
  }
}

}  // namespace weft::detail
