// Locks that park a job and leave its thread free. Jobs and plain threads may share them, with or without a
// scheduler. Only a `MutexGuard` may be held across a `co_await`. The name, if given, shows in reports.
//
// A wait until a time on any clock but `steady_clock` leaves the queue now and then to read that clock, and
// joins it again at the back. So do those of `Semaphore` and `ConditionVariable`.
#pragma once

#include <chrono>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft {

namespace detail {
struct CoroutineStack;
struct SyncAccess;
}  // namespace detail

/// As `std::timed_mutex`, and first in, first out: unlocking hands it straight to the longest waiter. (A
/// caller that finds nobody waiting spins for some microseconds before it counts as one.) It is held by a
/// job, not a thread. Locking it twice, or unlocking it for another, is `lock_misuse`.
class WEFT_API Mutex {
 public:
  constexpr Mutex() = default;
  constexpr explicit Mutex(const char* name) : name_(name) {}
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock();
  /// False only if it is held, also if by the caller.
  [[nodiscard]] bool try_lock();
  void unlock();

  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(std::chrono::duration<Rep, Period> time) {
    return lock_until(detail::deadline_after(time));
  }
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(std::chrono::time_point<Clock, Duration> time) {
    return detail::wait_on_clock(time, [this](detail::Deadline deadline) { return lock_until(deadline); });
  }

 private:
  friend class ConditionVariable;
  friend detail::SyncAccess;

  bool lock_until(detail::Deadline deadline);

  detail::WaitQueue queue_;
  const char* name_ = nullptr;
};

/// What `co_await mutex` gives a `Task`, which queues for it in turn with jobs and threads. It holds the
/// mutex for that coroutine, also across later awaits, and so cannot leave it.
class [[nodiscard]] MutexGuard {
 public:
  MutexGuard(const MutexGuard&) = delete;
  MutexGuard& operator=(const MutexGuard&) = delete;
  ~MutexGuard() { unlock(); }

  /// Lets go early. Calling it again does nothing.
  WEFT_API void unlock();

 private:
  friend detail::SyncAccess;

  MutexGuard(Mutex& mutex, detail::CoroutineStack& holder) : mutex_(&mutex), holder_(&holder) {}

  Mutex* mutex_;
  detail::CoroutineStack* holder_;
};

/// As `std::shared_timed_mutex`, and first in, first out: a waiting writer holds back new readers, and the
/// readers queued behind a writer enter together. It is neither recursive nor upgradable.
class WEFT_API SharedMutex {
 public:
  constexpr SharedMutex() = default;
  constexpr explicit SharedMutex(const char* name) : name_(name) {}
  SharedMutex(const SharedMutex&) = delete;
  SharedMutex& operator=(const SharedMutex&) = delete;

  void lock() { lock_until(detail::never); }
  [[nodiscard]] bool try_lock();
  void unlock();

  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_for(std::chrono::duration<Rep, Period> time) {
    return lock_until(detail::deadline_after(time));
  }
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_until(std::chrono::time_point<Clock, Duration> time) {
    return detail::wait_on_clock(time, [this](detail::Deadline deadline) { return lock_until(deadline); });
  }

  void lock_shared() { lock_shared_until(detail::never); }
  [[nodiscard]] bool try_lock_shared();
  void unlock_shared();

  template <class Rep, class Period>
  [[nodiscard]] bool try_lock_shared_for(std::chrono::duration<Rep, Period> time) {
    return lock_shared_until(detail::deadline_after(time));
  }
  template <class Clock, class Duration>
  [[nodiscard]] bool try_lock_shared_until(std::chrono::time_point<Clock, Duration> time) {
    return detail::wait_on_clock(time,
                                 [this](detail::Deadline deadline) { return lock_shared_until(deadline); });
  }

 private:
  bool lock_until(detail::Deadline deadline);
  bool lock_shared_until(detail::Deadline deadline);

  detail::WaitQueue queue_;
  const char* name_ = nullptr;
};

}  // namespace weft
