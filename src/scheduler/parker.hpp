#pragma once

#include <cstdint>

#include "platform/address_wait.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail {

/// Puts one thread to sleep. An unpark() that comes first is remembered, so none is lost; it may be left over
/// from an earlier wait, so the sleeper checks its condition again.
class Parker {
 public:
  // All three exchanges are seq_cst, so what came before unpark() is visible once park_until() has returned.
  void park_until(Deadline deadline) {
    if (state_.exchange(sleeping) != notified) {
      if (deadline == never) {
        platform::wait_on_address(state_, sleeping);
      } else {
        platform::wait_on_address_until(state_, sleeping, deadline);
      }
    }
    state_.exchange(awake);
  }

  void unpark() {
    if (state_.exchange(notified) == sleeping) platform::wake_one(&state_);
  }

 private:
  enum State : std::uint32_t { awake, notified, sleeping };

  Atomic<std::uint32_t> state_{awake};
};

}  // namespace weft::detail
