#pragma once

#include <chrono>
#include <cstddef>
#include <utility>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft {

class Semaphore;

namespace detail {

struct SyncAccess;

struct [[nodiscard]] PermitRequest {
  Semaphore* semaphore;
  std::ptrdiff_t permits;
};

}  // namespace detail

/// As `std::counting_semaphore`, for jobs, coroutines and plain threads alike. Permits go to waiters in
/// order, and each gets all that it asks for at once. A count below 0 or above `max()` is `counter_misuse`.
class WEFT_API Semaphore {
 public:
  explicit Semaphore(std::ptrdiff_t permits = 0, const char* name = nullptr);
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  // The parentheses keep <windows.h>'s macro off it.
  static constexpr std::ptrdiff_t(max)() { return std::ptrdiff_t{1} << 59; }

  void release(std::ptrdiff_t permits = 1);
  void acquire(std::ptrdiff_t permits = 1) { acquire_until(detail::never, permits); }
  /// False also if anyone is waiting.
  [[nodiscard]] bool try_acquire(std::ptrdiff_t permits = 1);

  template <class Rep, class Period>
  [[nodiscard]] bool try_acquire_for(std::chrono::duration<Rep, Period> time, std::ptrdiff_t permits = 1) {
    return acquire_until(detail::deadline_after(time), permits);
  }
  template <class Clock, class Duration>
  [[nodiscard]] bool try_acquire_until(std::chrono::time_point<Clock, Duration> time,
                                       std::ptrdiff_t permits = 1) {
    return detail::wait_on_clock(time,
                                 [&](detail::Deadline deadline) { return acquire_until(deadline, permits); });
  }

  /// Awaitable in a `Task`: gives a `SemaphoreGuard` with the permits.
  detail::PermitRequest async_acquire(std::ptrdiff_t permits = 1);

 private:
  friend detail::SyncAccess;

  bool acquire_until(detail::Deadline deadline, std::ptrdiff_t count);

  detail::WaitQueue queue_;
  const char* name_;
};

/// Holds permits, and releases them at its end, so that a cancelled coroutine loses none. It may be moved to
/// wherever the thing that they stand for goes.
class [[nodiscard]] SemaphoreGuard {
 public:
  SemaphoreGuard() = default;
  /// Takes over permits that have been acquired.
  SemaphoreGuard(Semaphore& semaphore, std::ptrdiff_t permits) : semaphore_(&semaphore), permits_(permits) {}
  SemaphoreGuard(SemaphoreGuard&& other) noexcept
      : semaphore_(other.semaphore_), permits_(std::exchange(other.permits_, 0)) {}
  SemaphoreGuard& operator=(SemaphoreGuard&& other) noexcept {
    SemaphoreGuard replaced(std::move(other));
    std::swap(semaphore_, replaced.semaphore_);
    std::swap(permits_, replaced.permits_);
    return *this;
  }
  ~SemaphoreGuard() { release(); }

  /// Gives them back early.
  void release() {
    if (permits_ != 0) semaphore_->release(std::exchange(permits_, 0));
  }

  /// How many it holds.
  [[nodiscard]] std::ptrdiff_t permits() const { return permits_; }

 private:
  Semaphore* semaphore_ = nullptr;
  std::ptrdiff_t permits_ = 0;
};

}  // namespace weft
