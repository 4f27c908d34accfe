// What `co_await` does in a Task, at an event, a lock, a channel or a game clock.
#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <utility>

#include "weft/detail/awaiters.hpp"
#include "weft/detail/channel_state.hpp"
#include "weft/detail/sync_access.hpp"

namespace weft::detail {

template <>
inline constexpr bool is_only_awaitable<PlainWait> = true;
template <>
inline constexpr bool is_only_awaitable<PermitRequest> = true;
template <class T>
inline constexpr bool is_only_awaitable<PopRequest<T>> = true;
template <class T>
inline constexpr bool is_only_awaitable<PushRequest<T>> = true;

template <class Object>
ObjectWait wait_at(ObjectWait::Kind kind, Object& object, std::int64_t amount = 0) {
  return {kind, &SyncAccess::queue_of(object), SyncAccess::name_of(object), amount};
}

inline namespace WEFT_EXCEPTION_MODE {

struct PlainAwaiter : AlwaysSuspends {
  PlainAwaiter(CoroutineStack& awaiting, const ObjectWait& request) : stack(awaiting), wait(request) {}

  void await_suspend(std::coroutine_handle<>) {
    wait.is_granted = true;
    stack.take_step(CoroutineStack::Step::await_object, &wait);
  }
  static void await_resume() {}

  CoroutineStack& stack;
  ObjectWait wait;
};

// A coroutine may be ended after it has been granted a lock. These two then drop the guard that it would have
// got.

struct MutexAwaiter : PlainAwaiter {
  MutexAwaiter(CoroutineStack& awaiting, Mutex& awaited)
      : PlainAwaiter(awaiting, wait_at(ObjectWait::Kind::mutex, awaited)), mutex(awaited) {}
  ~MutexAwaiter() {
    if (wait.is_granted) static_cast<void>(await_resume());
  }

  MutexGuard await_resume() {
    wait.is_granted = false;
    return SyncAccess::guard(mutex, stack);
  }

  Mutex& mutex;
};

struct SemaphoreAwaiter : PlainAwaiter {
  SemaphoreAwaiter(CoroutineStack& awaiting, PermitRequest asked)
      : PlainAwaiter(awaiting, wait_at(ObjectWait::Kind::semaphore, *asked.semaphore, asked.permits)),
        request(asked) {}
  ~SemaphoreAwaiter() {
    if (wait.is_granted) static_cast<void>(await_resume());
  }

  SemaphoreGuard await_resume() {
    wait.is_granted = false;
    return {*request.semaphore, request.permits};
  }

  PermitRequest request;
};

struct TransferAwaiter : PlainAwaiter {
  TransferAwaiter(CoroutineStack& awaiting, const Transfer& request)
      : PlainAwaiter(awaiting, {ObjectWait::Kind::channel, &request.channel->queue, request.channel->name}),
        transfer(request) {}

  void await_suspend(std::coroutine_handle<> frame) {
    wait.detail = &transfer;
    PlainAwaiter::await_suspend(frame);
  }
  bool await_resume() const { return transfer.has_happened; }

  Transfer transfer;
};

template <class T>
struct PopAwaiter : TransferAwaiter {
  PopAwaiter(CoroutineStack& awaiting, ChannelState& channel)
      : TransferAwaiter(awaiting, {channel, nullptr, false}) {}

  void await_suspend(std::coroutine_handle<> frame) {
    transfer.item = std::addressof(item);
    TransferAwaiter::await_suspend(frame);
  }
  std::optional<T> await_resume() { return std::move(item); }

  std::optional<T> item;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
