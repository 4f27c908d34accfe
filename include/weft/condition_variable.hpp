#pragma once

#include <chrono>
#include <concepts>
#include <condition_variable>
#include <mutex>

#include "weft/mutex.hpp"

namespace weft {

/// As `std::condition_variable`, for a `weft::Mutex`. Waiters are woken in order, and never spuriously.
/// Waiting without holding the mutex is `lock_misuse`. It may be destroyed once its untimed waiters have been
/// notified and its timed ones have returned.
class WEFT_API ConditionVariable {
 public:
  constexpr ConditionVariable() = default;
  constexpr explicit ConditionVariable(const char* name) : name_(name) {}
  ConditionVariable(const ConditionVariable&) = delete;
  ConditionVariable& operator=(const ConditionVariable&) = delete;

  void notify_one();
  void notify_all();

  void wait(std::unique_lock<Mutex>& lock) { await(lock, detail::never); }

  template <std::invocable Predicate>
  void wait(std::unique_lock<Mutex>& lock, Predicate is_ready) {
    await(lock, detail::never, is_ready);
  }

  template <class Rep, class Period>
  std::cv_status wait_for(std::unique_lock<Mutex>& lock, std::chrono::duration<Rep, Period> time) {
    return await(lock, detail::deadline_after(time));
  }

  template <class Rep, class Period, std::invocable Predicate>
  bool wait_for(std::unique_lock<Mutex>& lock, std::chrono::duration<Rep, Period> time, Predicate is_ready) {
    return await(lock, detail::deadline_after(time), is_ready);
  }

  template <class Clock, class Duration>
  std::cv_status wait_until(std::unique_lock<Mutex>& lock, std::chrono::time_point<Clock, Duration> time) {
    // The queue's value counts the notifications that a waiter would miss while it reads the clock.
    const auto missed = queue_.value();
    const bool notified = detail::wait_on_clock(time, [&](detail::Deadline deadline) {
      return queue_.value() != missed || await(lock, deadline) == std::cv_status::no_timeout;
    });
    return notified ? std::cv_status::no_timeout : std::cv_status::timeout;
  }

  template <class Clock, class Duration, std::invocable Predicate>
  bool wait_until(std::unique_lock<Mutex>& lock, std::chrono::time_point<Clock, Duration> time,
                  Predicate is_ready) {
    return detail::wait_on_clock(time,
                                 [&](detail::Deadline deadline) { return await(lock, deadline, is_ready); });
  }

 private:
  std::cv_status await(std::unique_lock<Mutex>& lock, detail::Deadline deadline);

  template <class Predicate>
  bool await(std::unique_lock<Mutex>& lock, detail::Deadline deadline, Predicate& is_ready) {
    while (!is_ready()) {
      if (await(lock, deadline) == std::cv_status::timeout) return static_cast<bool>(is_ready());
    }
    return true;
  }

  detail::WaitQueue queue_;
  const char* name_ = nullptr;
};

}  // namespace weft
