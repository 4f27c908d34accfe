#pragma once

#include <atomic>
#include <cstdint>

#include "platform/address_wait.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail {

/// Puts one thread to sleep. An unpark() that comes first is remembered, so none is lost; it may be left over
/// from an earlier wait, so the sleeper checks its condition again.
class Parker {
 public:
  void park_until(Deadline deadline) {
    // Relaxed: being an exchange, it passes an unpark()'s release on to the one below.
    if (state_.exchange(sleeping, std::memory_order_relaxed) != notified) {
      if (deadline == never) {
        platform::wait_on_address(state_, sleeping);
      } else {
        platform::wait_on_address_until(state_, sleeping, deadline);
      }
    }
    state_.exchange(awake, std::memory_order_acquire);  // Acquire: pairs with unpark().
  }

  void unpark() {
    // Release: carries the sleeper's condition to the end of park_until().
    if (state_.exchange(notified, std::memory_order_release) == sleeping) platform::wake_one(&state_);
  }

  /// Whether an unpark() has yet to be noticed.
  bool is_notified() const { return state_ == notified; }

 private:
  enum State : std::uint32_t { awake, notified, sleeping };

  Atomic<std::uint32_t> state_{awake};
};

}  // namespace weft::detail
