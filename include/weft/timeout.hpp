// Giving up on work that takes too long.
#pragma once

#include <chrono>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/schedule.hpp"
#include "weft/task.hpp"

namespace weft {
namespace detail {
inline namespace WEFT_EXCEPTION_MODE {

inline Task<> run_until(Deadline deadline) {
  const Delay delay{deadline};
  co_await delay;
}

/// A race between some work and a timer, which goes with it. Whatever ends the work must be urgent, or it
/// could be queued behind that very work.
class Race {
 public:
  Race(Completion& work, Deadline deadline)
      : timer(weft::launch({.name = "time-out", .priority = Priority::high}, run_until(deadline))) {
    Completion* const inputs[] = {&work, &FutureAccess::completion_of(timer)};
    first = FutureAccess::adopt(gather_first(inputs, 2));
  }
  Race(Race&&) noexcept = default;
  Race& operator=(Race&&) = delete;
  ~Race() { timer.cancel(); }

  Future<void> timer;
  Future<std::size_t> first;
};

template <class T>
Task<std::optional<Stored<T>>> run_with_timeout(Task<T> task, Deadline::duration time) {
  const Call* const call = co_await ThisCall();
  auto& record = make_pooled<LaunchRecord<T>>(task);
  submit_nested_coroutine(record, record.launch, *call);
  Future<T> work = FutureAccess::adopt<T>(record);
  const JobHandle handle = work.handle();
  const Race race(record, now() + time);
  race.timer.then({.name = "time-out", .priority = Priority::high}, [handle] { handle.cancel(); });
  co_await race.first;

  const Outcome outcome = co_await handle;
  if (outcome == Outcome::cancelled && race.timer.outcome() == Outcome::done) co_return std::nullopt;
  co_await work;
  co_return record.take();
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace detail

inline namespace WEFT_EXCEPTION_MODE {

/// A future of the value of `future`, with `std::monostate` for void, which it takes as `get` on an rvalue
/// does. If the time runs out first it cancels `future`, does not wait for that, and gives an empty optional.
/// A failure or a cancellation is passed on. Cancelling the result cancels `future`; it then ends with that,
/// or when the time is up.
template <class T, class Rep, class Period>
[[nodiscard]] Future<std::optional<detail::Stored<T>>> with_timeout(Future<T> future,
                                                                    std::chrono::duration<Rep, Period> time) {
  using namespace detail;
  Promise<std::optional<Stored<T>>> promise;
  auto result = promise.get_future();
  promise.on_cancel([work = future.handle()] { work.cancel(); });
  Race race(FutureAccess::completion_of(future), deadline_after(time));
  const JobOptions options{.name = "with_timeout", .priority = Priority::high, .after = race.first};
  weft::schedule(
      options, [promise = std::move(promise), future = std::move(future), race = std::move(race)]() mutable {
        Completion& work = FutureAccess::completion_of(future);
        const Outcome outcome = work.outcome();
        if (outcome == Outcome::pending) future.cancel();
        if (outcome == Outcome::pending && !promise.cancelled()) promise.set_value(std::nullopt);
        if (outcome == Outcome::done) promise.set_value(FutureAccess::state_of(future)->take());
        if (outcome == Outcome::failed) fail_like(*PromiseAccess::state_of(promise), work);
      });
  return result;
}

/// A task that runs `task`, at the place and with the declared data of whoever awaits it. If that takes
/// longer than `time` it cancels `task`, waits for it to end, and gives an empty optional, unless it has
/// ended with a value or a failure after all.
template <class T, class Rep, class Period>
Task<std::optional<detail::Stored<T>>> with_timeout(Task<T> task, std::chrono::duration<Rep, Period> time) {
  const detail::Deadline deadline = detail::deadline_after(time);
  return detail::run_with_timeout(std::move(task), deadline - detail::now());
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
