// How a user's exception gets into the library and out again. The library never catches or throws one: all
// of that happens in this header, compiled with the user's own flags.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "weft/detail/compiler.hpp"
#include "weft/detail/ref.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/outcome.hpp"

namespace weft::detail {

/// Why something failed. Everything that the failure reaches shares one. If nobody has looked by the time
/// that no handle is left, or by shutdown, that is a `lost_failure` warning.
struct Fault : Counted {
  Fault(std::string where, std::string_view why, std::exception_ptr thrown);

  const std::string source;  // Who failed, as a message would name them.
  const std::string text;
  mutable Relaxed<bool> seen;
  std::vector<Ref<Counted>> causes;  // The data that it has spoiled. Only the flow layer looks inside.

  // Under the lock in scheduler/fault.cpp.
  std::exception_ptr exception;
  std::uint64_t number = 0;
  std::uint32_t keepers = 0;  // Its references that are no handles.
};
using FaultRef = Ref<Fault>;

/// These count as looking at the failure. They accept null.
WEFT_API std::string text_of(const Fault* fault);
WEFT_API std::exception_ptr exception_of(const Fault* fault);

/// These set the outcome of the job that calls them.
WEFT_API void fail_this_job(std::string_view why, std::exception_ptr exception);
WEFT_API void end_this_job_cancelled();

/// The default for the template parameter that keeps the two exception modes of a member function apart.
inline constexpr bool exceptions_enabled = WEFT_EXCEPTIONS != 0;

/// What an exception means as an outcome.
struct Thrown {
  Outcome outcome = Outcome::failed;
  std::string text = "an exception of unknown type";
};

inline namespace WEFT_EXCEPTION_MODE {

inline Thrown examine([[maybe_unused]] const std::exception_ptr& exception) {
#if WEFT_EXCEPTIONS
  try {
    if (exception) std::rethrow_exception(exception);
  } catch (const Cancelled&) {
    return {Outcome::cancelled, ""};
  } catch (const std::exception& known) {
    return {Outcome::failed, known.what()};
  } catch (...) {
  }
#endif
  return {};
}

inline void end_this_job_with(const std::exception_ptr& exception) {
  const Thrown thrown = examine(exception);
  if (thrown.outcome == Outcome::cancelled) {
    end_this_job_cancelled();
  } else {
    fail_this_job(thrown.text, exception);
  }
}

/// Calls `body`, and hands any exception to `on_throw`.
template <class Body, class OnThrow>
void catching(Body&& body, [[maybe_unused]] OnThrow&& on_throw) noexcept {
#if WEFT_EXCEPTIONS
  try {
    body();
  } catch (...) {
    on_throw(std::current_exception());
  }
#else
  body();
#endif
}

/// Calls the body of a job. An exception becomes the job's outcome.
template <class Body>
void run_job_body(Body&& body) noexcept {
  catching(body, end_this_job_with);
}

inline void rethrow_if_any([[maybe_unused]] const std::exception_ptr& exception) {
#if WEFT_EXCEPTIONS
  if (exception) std::rethrow_exception(exception);
#endif
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
