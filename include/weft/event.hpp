#pragma once

#include <chrono>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft {

namespace detail {
struct SyncAccess;
}

/// A flag that jobs and plain threads can wait for, and a `Task` can `co_await`. It starts unset, and once
/// set stays so until it is reset.
class WEFT_API Event {
 public:
  constexpr Event() = default;
  constexpr explicit Event(const char* name) : name_(name) {}
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  /// Releases everyone who is waiting, even if `reset` follows at once.
  void set();
  void reset();
  [[nodiscard]] bool is_set() const;

  void wait() const { await(detail::never); }

  /// False if the time ran out first.
  template <class Rep, class Period>
  bool wait_for(std::chrono::duration<Rep, Period> time) const {
    return await(detail::deadline_after(time));
  }

 private:
  friend detail::SyncAccess;

  bool await(detail::Deadline deadline) const;

  mutable detail::WaitQueue queue_;
  const char* name_ = nullptr;
};

}  // namespace weft
