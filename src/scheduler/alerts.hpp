// The unusual states of the process, in one word, so that the loops that run tiny jobs test them all at once.
#pragma once

#include <atomic>

#include "platform/cpu.hpp"
#include "weft/detail/atomic.hpp"

namespace weft::detail {

enum class Alert : unsigned {
  driver = 1U << 0U,
  listener = 1U << 1U,
  cancelling = 1U << 2U,  // From Shutdown::cancel, until the scheduler is destroyed.
  fibers_at_limit = 1U << 3U,
  timers_pending = 1U << 4U,

  none = 0,
  seam_in_use = driver | listener,
};

/// All of it is relaxed. An alert publishes nothing: it only sends a thread to look at the thing itself.
class alignas(platform::false_sharing_range) Alerts {
 public:
  unsigned all() const { return raised_.load(std::memory_order_relaxed); }
  unsigned all_but(Alert alert) const { return all() & ~static_cast<unsigned>(alert); }
  bool has(Alert alert) const { return (all() & static_cast<unsigned>(alert)) != 0; }

  void set(Alert alert, bool raised) {
    if (raised) {
      raised_.fetch_or(static_cast<unsigned>(alert), std::memory_order_relaxed);
    } else {
      raised_.fetch_and(~static_cast<unsigned>(alert), std::memory_order_relaxed);
    }
  }

 private:
  Atomic<unsigned> raised_{0};
};
inline constinit Alerts alerts;

}  // namespace weft::detail
