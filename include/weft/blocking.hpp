#pragma once

#include <concepts>
#include <source_location>
#include <type_traits>
#include <utility>

#include "weft/future.hpp"

namespace weft {
inline namespace WEFT_EXCEPTION_MODE {

/// As `async`, for a `call()` that blocks in the OS, such as a file read. It runs on a separate pool of at
/// most `Config::blocking_threads` threads, most urgent first, and so keeps no worker. Setting
/// `options.thread` is `bad_argument`.
template <detail::JobFunction Callable>
Future<detail::ResultOf<Callable>> blocking(const JobOptions& options, Callable&& call) {
  static_assert(
      !detail::is_lazy<detail::ResultOf<Callable>>,
      "weft: blocking takes a plain function; launch the Task, and co_await blocking(...) inside it");
  auto& record = detail::make_future_job(std::forward<Callable>(call));
  detail::submit_blocking(record, options);
  return detail::FutureAccess::adopt(record);
}

/// The same, with default options.
template <detail::JobFunction Callable>
Future<detail::ResultOf<Callable>> blocking(Callable&& call,
                                            std::source_location site = std::source_location::current()) {
  return weft::blocking(JobOptions{.name = site}, std::forward<Callable>(call));
}

/// These only say what is wrong with the function.
template <detail::WrongJobFunction Given, class... Arguments>
auto blocking(const JobOptions&, Given&&, Arguments&&...) {
  detail::refuse_job<Given>();
  return detail::RefusedFuture<Given>();
}
template <detail::WrongJobFunction Given, class... Arguments>
auto blocking(Given&&, Arguments&&...) {
  detail::refuse_job<Given>();
  return detail::RefusedFuture<Given>();
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
