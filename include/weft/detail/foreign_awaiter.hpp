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

/// Refers to an awaiter. g++ would copy one that is an lvalue.
template <class Awaiter>
struct AwaiterRef {
  bool await_ready() const { return awaiter->await_ready(); }
  template <class Promise>
  auto await_suspend(std::coroutine_handle<Promise> frame) const {
    return awaiter->await_suspend(frame);
  }
  decltype(auto) await_resume() const { return awaiter->await_resume(); }

  Awaiter* awaiter;
};

inline namespace WEFT_EXCEPTION_MODE {

/// It is started by hand, and frees itself. If it is destroyed unfinished, the Task ends `cancelled`.
struct Bridge {
  struct promise_type {
    Bridge get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept {
      ended.set_value();
      return {};
    }
    static void return_void() {}
    void unhandled_exception() const { *thrown = std::current_exception(); }

    Promise<void> ended;
    std::exception_ptr* thrown = nullptr;
  };

  std::coroutine_handle<promise_type> frame;
};

template <class Awaitable>
class ForeignAwaiter : public AlwaysSuspends {
  using Result = decltype(std::declval<AwaiterOf<Awaitable>&>().await_resume());
  // What an rvalue reference leads to may be gone with the bridge.
  using Value = std::conditional_t<std::is_lvalue_reference_v<Result>, std::remove_reference_t<Result>*,
                                   Stored<std::remove_cvref_t<Result>>>;

 public:
  ForeignAwaiter(Call& awaiting, std::remove_reference_t<Awaitable>& awaitable)
      : call_(awaiting), awaitable_(std::addressof(awaitable)) {}

  void await_suspend(std::coroutine_handle<>) {
    if (!ends_at_await(call_)) {
      const auto frame = bridge(this).frame;
      frame.promise().thrown = &thrown_;
      ended_ = frame.promise().ended.get_future();
      frame.resume();
    }
    call_.stack->take_step(CoroutineStack::Step::await_value, &FutureAccess::completion_of(ended_));
  }

  decltype(auto) await_resume() {
    FutureAwaiter<void, false>(&FutureAccess::completion_of(ended_)).await_resume();
    rethrow_if_any(thrown_);
    if constexpr (std::is_lvalue_reference_v<Result>) {
      return static_cast<Result>(**value_);
    } else if constexpr (!std::is_void_v<Result>) {
      return Value(std::move(*value_));
    }
  }

 private:
  static Bridge bridge(ForeignAwaiter* self) {
    auto&& awaiter = detail::awaiter_of(static_cast<Awaitable&&>(*self->awaitable_));
    const AwaiterRef<AwaiterOf<Awaitable>> reference{std::addressof(awaiter)};
    if constexpr (std::is_void_v<Result>) {
      co_await reference;
    } else if constexpr (std::is_lvalue_reference_v<Result>) {
      Result result = co_await reference;
      self->value_ = std::addressof(result);
    } else {
      self->value_.emplace(co_await reference);
    }
  }

  Call& call_;
  std::remove_reference_t<Awaitable>* awaitable_;
  Future<void> ended_;
  std::optional<Value> value_;
  std::exception_ptr thrown_;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
