// How a Task awaits what another library has written.
//
// That library may resume whatever handle it is given, at any time and on any thread, so it never sees the
// Task's. A bridge coroutine does the await in its place, and then sets a promise, which the Task awaits like
// any other.
#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/detail/awaiters.hpp"

namespace weft::detail {

template <class T>
inline constexpr bool is_future = false;
template <class T>
inline constexpr bool is_future<Future<T>> = true;

template <class Awaitable>
decltype(auto) awaiter_of(Awaitable&& awaitable) {
  if constexpr (requires { std::forward<Awaitable>(awaitable).operator co_await(); }) {
    return std::forward<Awaitable>(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<Awaitable>(awaitable)); }) {
    return operator co_await(std::forward<Awaitable>(awaitable));
  } else {
    return std::forward<Awaitable>(awaitable);
  }
}

template <class Awaitable>
using AwaiterOf = std::remove_reference_t<decltype(detail::awaiter_of(std::declval<Awaitable>()))>;

template <class Awaitable>
concept ForeignAwaitable =
    !is_future<std::remove_cvref_t<Awaitable>> && requires(AwaiterOf<Awaitable>& awaiter) {
      awaiter.await_ready();
      awaiter.await_resume();
    };

/// The first half of an await. It only refers to the awaiter, which g++ would copy if it is an lvalue.
template <class Awaiter>
struct Suspension {
  bool await_ready() const { return awaiter->await_ready(); }
  template <class Promise>
  auto await_suspend(std::coroutine_handle<Promise> frame) const {
    return awaiter->await_suspend(frame);
  }
  static void await_resume() {}

  Awaiter* awaiter;
};

template <class Value>
struct BridgedResult {
  std::optional<Value> value = {};
  std::exception_ptr thrown = {};
};

inline namespace WEFT_EXCEPTION_MODE {

/// It is started by hand, and frees itself. If it is destroyed unfinished, the Task ends `cancelled`.
template <class Value>
struct Bridge {
  struct promise_type {
    Bridge get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept {
      ended.set_value(std::move(result));
      return {};
    }
    void return_value(std::optional<Value>&& value) {
      if (value) result.value.emplace(std::move(*value));
    }
    void unhandled_exception() { result.thrown = std::current_exception(); }

    Promise<BridgedResult<Value>> ended;
    BridgedResult<Value> result;
  };

  std::coroutine_handle<promise_type> frame;
};

/// Shutdown may give up on the Task and destroy its frame, while the other library still has the bridge's
/// handle. So the bridge keeps what it can of the awaitable, and looks at the rest only if the Task is still
/// there.
template <class Awaitable>
class ForeignAwaiter : public AlwaysSuspends {
  using Result = decltype(std::declval<AwaiterOf<Awaitable>&>().await_resume());
  // What an rvalue reference leads to may be gone with the bridge.
  using Value = std::conditional_t<std::is_lvalue_reference_v<Result>, std::remove_reference_t<Result>*,
                                   Stored<std::remove_cvref_t<Result>>>;
  using State = FutureState<BridgedResult<Value>>;
  static constexpr bool is_moved_in = !std::is_reference_v<Awaitable> &&
                                      std::is_move_constructible_v<Awaitable> &&
                                      !std::is_lvalue_reference_v<Result>;
  using Kept = std::conditional_t<is_moved_in, Awaitable, Awaitable&&>;

 public:
  ForeignAwaiter(Call& awaiting, std::remove_reference_t<Awaitable>& awaitable)
      : call_(awaiting), awaitable_(std::addressof(awaitable)) {}

  void await_suspend(std::coroutine_handle<>) {
    if (!ends_at_await(call_)) {
      const auto frame = bridge(static_cast<Awaitable&&>(*awaitable_), &ended_).frame;
      ended_ = frame.promise().ended.get_future();
      frame.resume();
    }
    call_.stack->take_step(CoroutineStack::Step::await_value, &FutureAccess::completion_of(ended_));
  }

  decltype(auto) await_resume() {
    FutureAwaiter<void, false>(&FutureAccess::completion_of(ended_)).await_resume();
    BridgedResult<Value>& result = *FutureAccess::state_of(ended_)->value;
    rethrow_if_any(result.thrown);
    if constexpr (std::is_lvalue_reference_v<Result>) {
      return static_cast<Result>(**result.value);
    } else if constexpr (!std::is_void_v<Result>) {
      return Value(std::move(*result.value));
    }
  }

 private:
  // NOLINTNEXTLINE(*-avoid-reference-coroutine-parameters)
  static Bridge<Value> bridge(Kept awaitable, const Future<BridgedResult<Value>>* ended) {
    const State& state = *FutureAccess::state_of(*ended);
    auto&& awaiter = detail::awaiter_of(static_cast<Awaitable&&>(awaitable));
    const Suspension<AwaiterOf<Awaitable>> suspension{std::addressof(awaiter)};
    co_await suspension;
    std::optional<Value> value;
    if (state.holders < State::future) co_return std::move(value);
    if constexpr (std::is_void_v<Result>) {
      awaiter.await_resume();
    } else if constexpr (std::is_lvalue_reference_v<Result>) {
      value = std::addressof(awaiter.await_resume());
    } else {
      value.emplace(awaiter.await_resume());
    }
    co_return std::move(value);
  }

  Call& call_;
  std::remove_reference_t<Awaitable>* awaitable_;
  Future<BridgedResult<Value>> ended_;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
