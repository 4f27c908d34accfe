// Jobs that run on their own, in the order that their dependencies and declared data require. Each keeps its
// callable until it finishes, and may use only the data that it declares itself.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "weft/detail/returns_task.hpp"
#include "weft/job_options.hpp"
#include "weft/loops.hpp"

namespace weft {
namespace detail {

/// A number of items, or a callable that gives one.
template <class T>
concept LateCount = LoopCount<T> || LoopCount<std::remove_cvref_t<std::invoke_result_t<T&>>>;

template <LateCount Count>
auto ask_count(Count& count) {
  if constexpr (LoopCount<Count>) {
    return count;
  } else {
    return count();
  }
}

}  // namespace detail

inline namespace WEFT_EXCEPTION_MODE {

/// Submits `job()`, and returns at once. If that returns a `Task`, the job runs it as `launch` would, and
/// keeps the callable until the task has ended.
template <class Callable>
  requires std::invocable<std::decay_t<Callable>&>
JobHandle schedule(const JobOptions& options, Callable&& job) {
  if constexpr (detail::ReturnsTask<Callable>) {
    return detail::launch_after(nullptr, options, detail::call_as_task<void>(std::forward<Callable>(job)))
        .handle();
  } else {
    detail::refuse_unrun_result<detail::ResultOf<Callable>, false>();
    auto& record = detail::make_job<detail::Completion>(
        [job = std::forward<Callable>(job)](detail::Completion&) mutable { static_cast<void>(job()); });
    detail::submit(record, options);
    return detail::HandleAccess::adopt(record);
  }
}

/// The same, with default options.
template <class Callable>
  requires std::invocable<std::decay_t<Callable>&>
JobHandle schedule(Callable&& job) {
  return weft::schedule(JobOptions{}, std::forward<Callable>(job));
}

/// Submits a job that is a `parallel_for`. `count` may be a callable, which is asked when the job starts.
template <detail::LateCount Count, class Body>
JobHandle schedule_parallel(Count count, const JobOptions& options, Body&& body) {
  return weft::schedule(
      options, [count = std::move(count), body = std::forward<Body>(body), grain = options.grain]() mutable {
        parallel_for(detail::ask_count(count), {.grain = grain}, body);
      });
}

/// The same, with default options.
template <detail::LateCount Count, class Body>
JobHandle schedule_parallel(Count count, Body&& body) {
  return weft::schedule_parallel(std::move(count), JobOptions{}, std::forward<Body>(body));
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
