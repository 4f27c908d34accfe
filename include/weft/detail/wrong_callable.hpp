// One sentence for each common mistake with a job's function. A call that takes one has an overload for all
// that is no JobFunction, which does nothing but call refuse_job().
#pragma once

#include <concepts>
#include <type_traits>

#include "weft/detail/returns_task.hpp"

namespace weft::detail {

/// weft can keep it, and call it with no arguments.
template <class Callable>
concept JobFunction =
    std::invocable<std::decay_t<Callable>&> &&
    (std::is_rvalue_reference_v<Callable&&> || std::constructible_from<std::decay_t<Callable>, Callable>);

/// Anything else, unless it is where the options go.
template <class Given>
concept WrongJobFunction = !JobFunction<Given> && !std::same_as<std::remove_cvref_t<Given>, JobOptions>;

template <class T>
inline constexpr bool is_accepted = false;

/// Stands for any future, so that a refused call causes no second error.
template <class Given>
struct RefusedFuture : Future<std::conditional_t<is_accepted<Given>, Given, void>> {
  template <class T>
  operator Future<T>() const;
};

template <class Given>
constexpr void refuse_job() {
  using T = std::decay_t<Given>;
  if constexpr (is_lazy<T>) {
    static_assert(
        is_accepted<T>,
        "weft: this takes a function, not a Task; pass a function that returns the Task, or weft::launch it");
  } else if constexpr (std::is_member_function_pointer_v<T>) {
    static_assert(is_accepted<T>, "weft: a member function needs its object; pass a lambda that calls it");
  } else if constexpr (std::invocable<T&>) {
    static_assert(is_accepted<T>, "weft: this function cannot be copied; hand it over with std::move");
  } else if constexpr (std::is_function_v<std::remove_pointer_t<T>> || requires { &T::operator(); }) {
    static_assert(is_accepted<T>,
                  "weft: a job's function takes no arguments; pass a lambda that captures what it needs");
  } else {
    static_assert(is_accepted<T>,
                  "weft: this cannot be called with no arguments; pass a function or a lambda, not the "
                  "result of calling one");
  }
}

}  // namespace weft::detail
