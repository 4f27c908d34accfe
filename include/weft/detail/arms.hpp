// The arms of a join, as the library sees them.
#pragma once

#include "weft/detail/first_exception.hpp"

namespace weft::detail {

struct Arm {
  void (*run)(Arm& self) noexcept;
};

WEFT_API void fork_and_join(Arm& first, Arm& second);

inline namespace WEFT_EXCEPTION_MODE {

template <class Callable>
struct TypedArm : Arm {
  TypedArm(Callable& body, FirstException& thrown) : Arm{call}, callable(body), exception(thrown) {}

  static void call(Arm& erased) noexcept {
    auto& self = static_cast<TypedArm&>(erased);
    self.exception.guard([&self] { static_cast<void>(self.callable()); });
  }

  Callable& callable;
  FirstException& exception;
};

template <class First, class Second>
WEFT_ALWAYS_INLINE void join_two(First& first, Second& second) {
  FirstException exception;
  TypedArm<First> own(first, exception);
  TypedArm<Second> offered(second, exception);
  fork_and_join(own, offered);
  exception.rethrow();
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
