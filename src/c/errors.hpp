// How a C call ends: with a status, a message for weft_last_error(), and never an exception.
#pragma once

#include <exception>
#include <string_view>

#include "base/report.hpp"
#include "weft/detail/fault.hpp"
#include "weft/outcome.hpp"
#include "weft/weft.h"

// A compiler takes code that follows many early returns to be rare, and inlines little of it, unless it is
// told.
#if defined(__GNUC__)
#define WEFT_COLD [[gnu::cold, gnu::noinline]]
#define WEFT_FLATTEN [[gnu::flatten]]
#else
#define WEFT_COLD
#define WEFT_FLATTEN
#endif

namespace weft::detail::c {

/// Sets the thread's message, and returns `status`.
WEFT_COLD weft_status explain(weft_status status, Message why) noexcept;

WEFT_COLD weft_status refuse_null(const char* argument);

/// `rule` completes "It must be ...".
WEFT_COLD weft_status refuse_value(const char* argument, long long value, const char* rule);

weft_status status_of(Outcome outcome);

/// Hands the caller a copy, for weft_text_free().
weft_status give_text(std::string_view text, char*& out);

WEFT_COLD void put_call_in_message(const char* call) noexcept;
WEFT_COLD weft_status explain_exception(const std::exception_ptr& exception);

/// Runs the body of the C function `call`.
template <class Body>
WEFT_ALWAYS_INLINE weft_status guarded(const char* call, const Body& body) noexcept {
  weft_status status = WEFT_OK;
#if WEFT_EXCEPTIONS
  try {
    status = body();
  } catch (...) {
    status = explain_exception(std::current_exception());
  }
#else
  status = body();
#endif
  if (status < 0) [[unlikely]] {
    put_call_in_message(call);
  }
  return status;
}

/// The same, for a function that must give something through `out`, which `body` gets as a reference.
template <class T, class Body>
weft_status giving(const char* call, T** out, const char* argument, const Body& body) noexcept {
  return guarded(call, [&] { return out != nullptr ? body(*out = nullptr) : refuse_null(argument); });
}

}  // namespace weft::detail::c
