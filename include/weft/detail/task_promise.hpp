// The promise type of a Task.
#pragma once

#include <concepts>
#include <coroutine>
#include <cstddef>
#include <exception>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/detail/awaiters.hpp"
#include "weft/detail/coroutine_frame.hpp"
#include "weft/detail/foreign_awaiter.hpp"
#include "weft/detail/object_awaiters.hpp"

namespace weft::detail {

#if defined(__GNUC__) && !defined(__clang__)
// g++ lays a frame out by the types of its locals, and forgets an `alignas` on a variable. It puts them
// straight after this, so those that are declared first at least start on a cache line.
struct alignas(64) InitialSuspend : std::suspend_always {};
#else
using InitialSuspend = std::suspend_always;
#endif

inline namespace WEFT_EXCEPTION_MODE {

struct TaskPromiseCore : TaskPromiseBase {
  static void* operator new(std::size_t size) { return allocate_frame(size); }
  static void operator delete(void* frame, std::size_t size) { deallocate_frame(frame, size); }

  static InitialSuspend initial_suspend() noexcept { return {}; }
  static std::suspend_never final_suspend() noexcept { return {}; }

  void unhandled_exception() noexcept {
    std::exception_ptr exception = std::current_exception();
    const Thrown thrown = examine(exception);
    fail_call(*call, thrown.outcome, thrown.text, std::move(exception));
  }

  template <class T>
  TaskAwaiter<T> await_transform(Task<T>& task) {
    return {*call->stack, task};
  }
  template <class T>
  TaskAwaiter<T> await_transform(Task<T>&& task) {
    return {*call->stack, task};
  }
  template <class... Ts>
  TupleAwaiter<Ts...> await_transform(TaskTuple<Ts...>& all) {
    return {*call->stack, all};
  }
  template <class... Ts>
  TupleAwaiter<Ts...> await_transform(TaskTuple<Ts...>&& all) {
    return {*call->stack, all};
  }
  template <class T>
  VectorAwaiter<T> await_transform(TaskVector<T>& all) {
    return {*call->stack, all};
  }
  template <class T>
  VectorAwaiter<T> await_transform(TaskVector<T>&& all) {
    return {*call->stack, all};
  }

  HandleAwaiter await_transform(const JobHandle& handle) {
    return HandleAwaiter(HandleAccess::job_of(handle));
  }
  template <std::same_as<JobHandle> Temporary>
  HandleAwaiter await_transform(Temporary&& handle) {
    static_assert(
        can_await_temporary<Temporary>,
        "weft: this g++ miscompiles temporaries in co_await; name the JobHandle first, then await the name");
    return HandleAwaiter(HandleAccess::job_of(handle));
  }

  template <class T>
  FutureAwaiter<T, false> await_transform(const Future<T>& future) {
    return FutureAwaiter<T, false>(&FutureAccess::completion_of(future));
  }
  template <class T>
  FutureAwaiter<T, true> await_transform(Future<T>&& future) {
    static_assert(
        can_await_temporary<T>,
        "weft: this g++ miscompiles temporaries in co_await; name the Future first, then await the name");
    return FutureAwaiter<T, true>(&FutureAccess::completion_of(future));
  }

  CounterAwaiter await_transform(jobs::Counter& counter) { return CounterAwaiter(&counter); }
  DelayAwaiter await_transform(Delay delay) { return {*call->stack, delay.deadline}; }
  MoveAwaiter await_transform(Move move) { return {*call, move}; }

  PlainAwaiter await_transform(const Event& event) {
    return {*call->stack, wait_at(ObjectWait::Kind::event, event)};
  }
  PlainAwaiter await_transform(PlainWait request) { return {*call->stack, request.wait}; }
  MutexAwaiter await_transform(Mutex& mutex) { return {*call->stack, mutex}; }
  SemaphoreAwaiter await_transform(PermitRequest request) { return {*call->stack, request}; }
  template <class T>
  PopAwaiter<T> await_transform(PopRequest<T> request) {
    return {*call->stack, *request.channel};
  }
  template <class T>
  TransferAwaiter await_transform(PushRequest<T>&& request) {
    return {*call->stack, {*request.channel, std::addressof(request.item), true}};
  }

  template <ForeignAwaitable Awaitable>
  ForeignAwaiter<Awaitable> await_transform(Awaitable&& awaitable) {
    return {*call, awaitable};
  }

  ThisCallAwaiter await_transform(ThisCall) { return ThisCallAwaiter(*call); }

  template <class Awaitable, Shield How>
  auto await_transform(Shielded<Awaitable, How>& shielded) {
    const auto make = [&] { return await_transform(std::forward<Awaitable>(shielded.awaitable)); };
    return ShieldedAwaiter<decltype(make()), How>(make);
  }
  template <class Awaitable, Shield How>
  auto await_transform(Shielded<Awaitable, How>&& shielded) {
    return await_transform(shielded);
  }
};

template <class T>
struct TaskResult : TaskPromiseCore {
  template <std::convertible_to<T> Value = T>
  void return_value(Value&& result) {
    static_cast<std::optional<T>*>(value)->emplace(std::forward<Value>(result));
  }
};

template <>
struct TaskResult<void> : TaskPromiseCore {
  void return_void() { static_cast<std::optional<Stored<void>>*>(value)->emplace(); }
};

template <class T>
struct TaskPromise : TaskResult<T> {
  Task<T> get_return_object() {
    this->frame = std::coroutine_handle<TaskPromise>::from_promise(*this).address();
    this->can_be_thrown_into = exceptions_enabled;
    return Task<T>(*this);
  }
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
