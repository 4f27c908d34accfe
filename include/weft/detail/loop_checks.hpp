// Finds the loop bodies that could be called, but would not do what they seem to.
//
// Arguments are tried in braces. Those never match an `auto` parameter, so a generic lambda is not compiled
// for a type that it was not written for.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "weft/detail/compiler.hpp"
#include "weft/loop_options.hpp"

namespace weft {

template <class T>
class Task;

namespace detail {

[[noreturn]] WEFT_API void abort_narrow_index(std::size_t count, std::size_t largest);

template <class Result>
inline constexpr bool is_unstarted_task = false;
template <class T>
inline constexpr bool is_unstarted_task<Task<T>> = true;

template <class Body, class... Arguments>
concept GivesUnstartedTask = is_unstarted_task<std::remove_cv_t<std::invoke_result_t<Body&, Arguments...>>>;

template <class Body>
constexpr bool loop_body_gives_task() {
  if constexpr (std::invocable<Body&, std::size_t>) {
    return GivesUnstartedTask<Body, std::size_t>;
  } else if constexpr (std::invocable<Body&, std::size_t, unsigned>) {
    return GivesUnstartedTask<Body, std::size_t, unsigned>;
  } else {
    return GivesUnstartedTask<Body, Range>;
  }
}

/// Converts only to the numbers that have from `Least` to `Most` binary digits, not counting a sign.
template <int Least, int Most = Least>
struct NumberWithDigits {
  template <class T>
    requires(std::is_arithmetic_v<T> && std::numeric_limits<T>::digits >= Least &&
             std::numeric_limits<T>::digits <= Most)
  operator T() const;
};

template <class Body>
using Unwrapped = std::remove_reference_t<std::unwrap_reference_t<std::remove_cvref_t<Body>>>;

template <class Body>
concept TakesTwo = !std::invocable<Body&, std::size_t> && std::invocable<Body&, std::size_t, unsigned>;

template <class Body, class Number>
concept TakesIndexAs =
    (std::invocable<Body&, std::size_t> && requires(Body& body, Number index) { body({index}); }) ||
    (TakesTwo<Body> && requires(Body& body, Number index) { body({index}, 0U); });

/// Whether the body takes two arguments that could as well be a begin and an end.
template <class Body>
constexpr bool looks_like_begin_and_end() {
  using Unsigned = NumberWithDigits<std::numeric_limits<unsigned>::digits>;
  if constexpr (!TakesTwo<Body>) {
    return false;
  } else if constexpr (requires(Body& body, std::size_t index) { body(index, {}); }) {
    return TakesIndexAs<Body, Unsigned> ||
           !requires(Body& body, std::size_t index, Unsigned slot) { body(index, {slot}); };
  } else {
    // The second is `auto`, or else this is a wrapper such as std::bind's, which shows nothing.
    return requires { &Body::template operator()<std::size_t, unsigned>; } ||
           requires { &Body::template operator()<unsigned>; };
  }
}

template <class Body, int... Digits>
constexpr std::size_t largest_index_among() {
  std::size_t largest = ~std::size_t{0};
  if constexpr (!TakesIndexAs<Body, NumberWithDigits<33, 128>>) {
    ((largest = TakesIndexAs<Body, NumberWithDigits<Digits>> ? (std::size_t{1} << Digits) - 1 : largest),
     ...);
  }
  return largest;
}

/// The largest index that reaches the body unchanged.
template <class Body>
inline constexpr std::size_t largest_index = largest_index_among<Body, 1, 7, 8, 15, 16, 24, 31, 32>();

template <class Body>
void check_index_width(std::size_t count) {
  if (count != 0 && count - 1 > largest_index<Body>) abort_narrow_index(count, largest_index<Body>);
}

}  // namespace detail
}  // namespace weft
