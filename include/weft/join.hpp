#pragma once

#include <concepts>

#include "weft/detail/compiler.hpp"
#include "weft/detail/first_exception.hpp"

namespace weft {
namespace detail {

/// One callable of a join, with its type erased.
struct Arm {
  void (*run)(Arm& self) noexcept;
};

/// Whether this thread has queued so much for thieves that a join should just call its arms.
WEFT_API bool has_forked_enough();

/// Offers `second` to other threads, runs `first`, and returns when both have run.
WEFT_API void fork_and_join(Arm& first, Arm& second);

inline namespace WEFT_EXCEPTION_MODE {

template <class Callable>
struct TypedArm : Arm {
  TypedArm(Callable& body, FirstException& thrown) : Arm{call}, callable(body), exception(thrown) {}

  static void call(Arm& erased) noexcept {
    auto& self = static_cast<TypedArm&>(erased);
    self.exception.guard(self.callable);
  }

  Callable& callable;
  FirstException& exception;
};

// Out of line, to keep the frames of a deep recursion small.
template <class First, class Second>
WEFT_NOINLINE void fork_typed(First& first, Second& second) {
  FirstException exception;
  TypedArm<First> own(first, exception);
  TypedArm<Second> offered(second, exception);
  fork_and_join(own, offered);
  exception.rethrow();
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace detail

inline namespace WEFT_EXCEPTION_MODE {

/// Calls all the arms, perhaps in parallel, and returns when they are done. They are part of the caller, as a
/// loop's pieces are: they may borrow its locals, and must not wait for each other. After an exception the
/// unstarted ones may be skipped, and the first exception is rethrown.
template <std::invocable First, std::invocable Second, std::invocable... More>
void join(First&& first, Second&& second, More&&... more) {
  if constexpr (sizeof...(More) != 0) {
    weft::join(first, [&] { weft::join(second, more...); });
  } else if (detail::has_forked_enough()) {
    first();
    second();
  } else {
    detail::fork_typed(first, second);
  }
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
