#pragma once

#include <exception>
#include <utility>

#include "weft/detail/atomic.hpp"
#include "weft/detail/fault.hpp"

namespace weft::detail {
inline namespace WEFT_EXCEPTION_MODE {

/// Carries the first exception of a loop's pieces or a join's arms back to their caller.
class FirstException {
 public:
  /// Calls `body`, unless something has thrown already. Says whether all is still well.
  template <class Body>
  WEFT_ALWAYS_INLINE bool guard(Body body) noexcept {
    if (!thrown_) catching(body, [this](std::exception_ptr exception) { keep(std::move(exception)); });
    return !thrown_;
  }

  /// Once every guard() has returned.
  void rethrow() const { rethrow_if_any(exception_); }

 private:
  void keep(std::exception_ptr exception) {
    if (!thrown_.exchange(true)) exception_ = std::move(exception);
  }

  Atomic<bool> thrown_{false};
  std::exception_ptr exception_;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
