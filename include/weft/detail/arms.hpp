// The arms of a join, as the library sees them.
#pragma once

#include <cstddef>
#include <exception>
#include <utility>

#include "weft/detail/fault.hpp"
#include "weft/detail/first_exception.hpp"

namespace weft::detail {

struct Arm {
  void (*run)(Arm& self) noexcept;
};

WEFT_API void fork_and_join(Arm& first, Arm& second);

struct LateOffer;

/// A second arm that is only listed on its fiber, because the thread has enough on offer. It may be offered
/// later, from inside the first arm.
// NOLINTNEXTLINE(*-member-init): try_defer() fills it in, and this is on the path of every join.
struct DeferredArm {
  using Run = void (*)(DeferredArm& self, std::exception_ptr& thrown) noexcept;

  explicit DeferredArm(Run function) : run(function) {}

  Run run;
  DeferredArm* outer;
  LateOffer* offer;
  alignas(void*) std::byte caller[16];
};

/// Gives the head of the list that the arm is now first in; or null, if the join should fork.
WEFT_API DeferredArm** try_defer(DeferredArm& arm);

/// For an arm that has been offered. True if nobody took it; otherwise this waits for it, and gives what it
/// threw.
WEFT_API bool withdraw_or_wait(DeferredArm& arm, std::exception_ptr& thrown);
WEFT_API bool has_thrown(const DeferredArm& arm);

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

template <class Callable>
struct TypedDeferredArm : DeferredArm {
  explicit TypedDeferredArm(Callable& body) : DeferredArm(call), callable(body) {}

  static void call(DeferredArm& erased, std::exception_ptr& thrown) noexcept {
    catching(static_cast<TypedDeferredArm&>(erased).callable,
             [&](std::exception_ptr caught) { thrown = std::move(caught); });
  }

  Callable& callable;
};

/// Says whether the arm is still to be called.
WEFT_NOINLINE inline bool conclude_offered(DeferredArm& arm) {
  std::exception_ptr thrown;
  const bool is_withdrawn = withdraw_or_wait(arm, thrown);
  rethrow_if_any(thrown);
  return is_withdrawn;
}

/// For a first arm that has thrown. Throws in its place if the second was earlier.
WEFT_NOINLINE inline void abandon_deferred(DeferredArm*& head, DeferredArm& arm) {
  if (arm.offer == nullptr) {
    head = arm.outer;
    return;
  }
  const bool was_earlier = has_thrown(arm);
  std::exception_ptr thrown;
  withdraw_or_wait(arm, thrown);
  if (was_earlier) rethrow_if_any(thrown);
}

template <class First, class Second>
WEFT_ALWAYS_INLINE void join_two(First& first, Second& second) {
  TypedDeferredArm<Second> deferred(second);
  DeferredArm** const head = try_defer(deferred);
  if (head == nullptr) [[unlikely]] {
    fork_typed(first, second);
    return;
  }
#if WEFT_EXCEPTIONS
  try {
    first();
  } catch (...) {
    abandon_deferred(*head, deferred);
    throw;
  }
#else
  first();
#endif
  if (deferred.offer == nullptr) [[likely]] {
    *head = deferred.outer;
  } else if (!conclude_offered(deferred)) {
    return;
  }
  second();
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
