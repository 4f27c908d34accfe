// Jobs that run on their own, in the order that their dependencies and declared data require. Each keeps its
// callable until it finishes, and may use only the data that it declares itself.
#pragma once

#include <concepts>
#include <cstddef>
#include <source_location>
#include <type_traits>
#include <utility>

#include "weft/detail/late_count.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/detail/wrong_callable.hpp"
#include "weft/job_options.hpp"
#include "weft/loops.hpp"

namespace weft {
inline namespace WEFT_EXCEPTION_MODE {

/// Submits `job()`, and returns at once. If that returns a `Task`, the job runs it as `launch` would, and
/// keeps the callable until the task has ended.
template <detail::JobFunction Callable>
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
template <detail::JobFunction Callable>
JobHandle schedule(Callable&& job, std::source_location site = std::source_location::current()) {
  return weft::schedule(JobOptions{.name = site}, std::forward<Callable>(job));
}

/// These only say what is wrong with the function.
template <detail::WrongJobFunction Given, class... Arguments>
JobHandle schedule(const JobOptions&, Given&&, Arguments&&...) {
  detail::refuse_job<Given>();
  return {};
}
template <detail::WrongJobFunction Given, class... Arguments>
JobHandle schedule(Given&&, Arguments&&...) {
  detail::refuse_job<Given>();
  return {};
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
JobHandle schedule_parallel(Count count, Body&& body,
                            std::source_location site = std::source_location::current()) {
  return weft::schedule_parallel(std::move(count), JobOptions{.name = site}, std::forward<Body>(body));
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
