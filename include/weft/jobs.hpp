// Raw jobs, counters and fibers: the parts from which to build new primitives.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <source_location>
#include <span>

#include "weft/detail/compiler.hpp"
#include "weft/detail/wait_queue.hpp"
#include "weft/detail/work.hpp"
#include "weft/priority.hpp"

namespace weft {

namespace detail {
struct Fiber;
struct RawAccess;

struct CounterState : JobGroup {
  explicit CounterState(std::int64_t value) : queue(value) {}

  Relaxed<int> least_urgent{-1};     // The Priority of its raw jobs, if it has had any.
  Relaxed<std::uint64_t> coroutine;  // The last that has run raw jobs on it, as its Job has it.
  WaitQueue queue;
  Atomic<std::int64_t> ended{0};  // Raw jobs that are about to be taken off the count.
};
}  // namespace detail

namespace jobs {

/// A function to run. It cannot be cancelled, has no outcome, and must not throw.
struct Job {
  void (*function)(void* argument) = nullptr;
  void* argument = nullptr;
  const char* name = nullptr;
};

/// A number that jobs and threads can wait on, from 0 to 2^59; leaving that range is `counter_misuse`. It may
/// live anywhere, and may be destroyed as soon as its last wait has returned.
class WEFT_API Counter {
 public:
  explicit Counter(std::int64_t value = 0);
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  /// Whoever reads a value also sees what was written before the calls that led to it.
  [[nodiscard]] std::int64_t value() const;
  /// Raises the value.
  void add(std::int64_t n = 1);
  /// Lowers the value, and releases the waiters whose target it reaches.
  void decrement(std::int64_t n = 1);

  /// Returns once the value has been at or below `target`, however briefly. Any number may wait.
  void wait(std::int64_t target = 0);

  /// Runs `callback(context)` once, as a job, when the value is next zero, or now if it is. The callback may
  /// free the counter. Once the scheduler has shut down, the thread that reaches zero calls it directly.
  void on_zero(void (*callback)(void* context), void* context, std::optional<Priority> priority = {});

 private:
  friend detail::RawAccess;

  detail::CounterState state_;
};

/// A counter from the pool. Never null.
[[nodiscard]] WEFT_API Counter* allocate_counter(std::int64_t value = 0);
/// Returns a counter, or null, to the pool. It may be done after the scheduler has gone.
WEFT_API void free_counter(Counter* counter);

/// Queues the jobs. They are first all added to `counter`, and each takes
/// itself off when it ends. False, with nothing done, if the scheduler is shutting down and the caller is no
/// job.
WEFT_API bool run(std::span<const Job> jobs, Priority priority, Counter* counter = nullptr,
                  std::source_location site = std::source_location::current());
/// The same, at the caller's priority.
WEFT_API bool run(std::span<const Job> jobs, Counter* counter = nullptr,
                  std::source_location site = std::source_location::current());
/// The same, for one job.
inline bool run(Job job, Priority priority, Counter* counter = nullptr,
                std::source_location site = std::source_location::current()) {
  return run(std::span<const Job>(&job, 1), priority, counter, site);
}
/// The same, for one job at the caller's priority.
inline bool run(Job job, Counter* counter = nullptr,
                std::source_location site = std::source_location::current()) {
  return run(std::span<const Job>(&job, 1), counter, site);
}

/// Names the fiber that a job runs on, or a plain thread. A default one names nothing.
class Fiber {
 public:
  Fiber() = default;
  auto operator<=>(const Fiber&) const = default;

 private:
  friend detail::RawAccess;

  detail::Fiber* fiber_ = nullptr;
};

/// The same for a job's whole life. A job that is run in place shares its waiter's.
WEFT_API Fiber current_fiber();

/// Suspends the caller until `resume`. `publish` is called once the fiber is safe to resume, to store it
/// where the resumer will find it; false from it calls the park off. It must not wait or throw, and is not
/// the holder of any weft lock that the caller holds.
WEFT_API void park(bool (*publish)(void* context, Fiber fiber), void* context);

/// Ends a `park`, from any thread. For a fiber that is not in one, it is `wait_misuse`.
WEFT_API void resume(Fiber fiber);

/// Runs one queued job, on a fiber of its own, until it ends or parks. False if there is none that this
/// thread may run.
WEFT_API bool assist_one();

}  // namespace jobs
}  // namespace weft
