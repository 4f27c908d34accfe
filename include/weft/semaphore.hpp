#pragma once

#include <chrono>
#include <cstddef>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft {

/// As `std::counting_semaphore`, for jobs and plain threads alike. Permits go to waiters in order. A count
/// below 0 or above `max()` is `counter_misuse`.
class WEFT_API Semaphore {
 public:
  explicit Semaphore(std::ptrdiff_t permits = 0, const char* name = nullptr);
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  // The parentheses keep <windows.h>'s macro off it.
  static constexpr std::ptrdiff_t(max)() { return std::ptrdiff_t{1} << 59; }

  void release(std::ptrdiff_t permits = 1);
  void acquire() { acquire_until(detail::never); }
  [[nodiscard]] bool try_acquire();

  template <class Rep, class Period>
  [[nodiscard]] bool try_acquire_for(std::chrono::duration<Rep, Period> time) {
    return acquire_until(detail::deadline_after(time));
  }
  template <class Clock, class Duration>
  [[nodiscard]] bool try_acquire_until(std::chrono::time_point<Clock, Duration> time) {
    return detail::wait_on_clock(time, [this](detail::Deadline deadline) { return acquire_until(deadline); });
  }

 private:
  bool acquire_until(detail::Deadline deadline);

  detail::WaitQueue queue_;
  const char* name_;
};

}  // namespace weft
