// How a user's exception gets into the library and out again. The library never catches or throws one: all
// of that happens in this header, compiled with the user's own flags.
#pragma once

#include <atomic>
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

struct GroupState;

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
  Ref<GroupState> group;  // Of the job that threw it.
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

/// Config::crash_on_exception, of the living scheduler.
extern WEFT_API std::atomic<bool> exceptions_crash;

/// Calls `function`. To an exception the stack ends here, so the runtime terminates before it unwinds any.
WEFT_API void call_as_end_of_stack(void (*function)(void* argument), void* argument) noexcept;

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

#if WEFT_EXCEPTIONS
template <class Body, class OnThrow>
WEFT_NOINLINE void catching_only_cancelled(Body body, OnThrow on_throw) noexcept {
  auto call = [&] {
    try {
      body();
    } catch (const Cancelled&) {
      on_throw(std::current_exception());
    }
  };
  call_as_end_of_stack([](void* erased) { (*static_cast<decltype(call)*>(erased))(); }, &call);
}
#endif

/// Calls `body`, and hands any exception to `on_throw`. Both are small closures, and are passed on by value
/// so that they can stay in registers.
template <class Body, class OnThrow>
WEFT_ALWAYS_INLINE void catching(Body body, [[maybe_unused]] OnThrow on_throw) noexcept {
#if WEFT_EXCEPTIONS
  // Relaxed: it is set before any job can start, and publishes nothing.
  if (exceptions_crash.load(std::memory_order_relaxed)) [[unlikely]] {
    return catching_only_cancelled(body, on_throw);
  }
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
WEFT_ALWAYS_INLINE void run_job_body(Body body) noexcept {
  catching(body, [](const std::exception_ptr& exception) { end_this_job_with(exception); });
}

inline void rethrow_if_any([[maybe_unused]] const std::exception_ptr& exception) {
#if WEFT_EXCEPTIONS
  if (exception) std::rethrow_exception(exception);
#endif
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
