// What `co_await` does in a Task, for each thing that can be awaited.
#pragma once

#include <array>
#include <concepts>
#include <coroutine>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "weft/detail/coroutine_stack.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/jobs.hpp"
#include "weft/when.hpp"

namespace weft::detail {

template <class... Ts>
struct [[nodiscard]] TaskTuple {
  std::tuple<Task<Ts>...> tasks;
};

template <class T>
struct [[nodiscard]] TaskVector {
  std::vector<Task<T>> tasks;
};

struct [[nodiscard]] Delay {
  Deadline deadline;
};

struct [[nodiscard]] Move {
  const ThreadQueue* queue;
  std::optional<Priority> priority;
};

/// `Awaitable` is a reference for an lvalue.
template <class Awaitable, Shield How = Shield::all>
struct [[nodiscard]] Shielded {
  Awaitable awaitable;
};

template <class... Ts>
inline constexpr bool is_only_awaitable<TaskTuple<Ts...>> = true;
template <class T>
inline constexpr bool is_only_awaitable<TaskVector<T>> = true;
template <class Awaitable>
inline constexpr bool is_only_awaitable<Shielded<Awaitable>> = true;
template <>
inline constexpr bool is_only_awaitable<Delay> = true;
template <>
inline constexpr bool is_only_awaitable<Move> = true;

struct TaskAccess {
  /// Leaves the task empty. The caller must make a Call of the result.
  template <class T>
  static TaskPromiseBase& take(Task<T>& task) {
    TaskPromiseBase* const promise = std::exchange(task.promise_, nullptr);
    if (promise == nullptr) abort_empty_task();
    return *promise;
  }
};

inline namespace WEFT_EXCEPTION_MODE {

/// Code without exceptions is never resumed for a value that is missing, so these need not check there.
inline void require_result(const Call& call) {
  if (call.outcome != Outcome::done) throw_for(call.outcome, call.fault.get());
}

struct CallStart {
  TaskPromiseBase& promise;
  CoroutineStack* stack;
  Priority priority;
};

template <class T>
struct TypedCall : Call {
  explicit TypedCall(const CallStart& start) : Call(start.promise, &value, start.stack, start.priority) {}

  std::optional<Stored<T>> value;
};

/// Even if what it awaits is ready: it is the driving loop that ends a cancelled coroutine.
struct AlwaysSuspends {
  static bool await_ready() noexcept { return false; }
};

template <class T>
struct TaskAwaiter : AlwaysSuspends {
  TaskAwaiter(CoroutineStack& awaiting, Task<T>& awaited) : stack(awaiting), task(awaited) {}

  void await_suspend(std::coroutine_handle<>) {
    Call& entered = call.emplace(CallStart{TaskAccess::take(task), &stack, Priority::normal});
    stack.take_step(CoroutineStack::Step::enter_call, &entered);
  }

  T await_resume() {
    require_result(*call);
    if constexpr (!std::is_void_v<T>) return std::move(*call->value);
  }

  CoroutineStack& stack;
  Task<T>& task;
  std::optional<TypedCall<T>> call;
};

inline void require_results(const Fork& fork) {
  if (fork.went_wrong) require_result(worst_of(fork));
}

/// Fine-grained recursion spends much of its time here, so each field is written once.
template <class... Ts>
struct TupleFork {
  template <std::size_t... Index>
  TupleFork(CoroutineStack& parent, const std::array<TaskPromiseBase*, sizeof...(Ts)>& promises,
            Priority priority, std::index_sequence<Index...>)
      : calls(CallStart{*promises[Index], &branches[Index], priority}...),
        branches{CoroutineStack(std::get<Index>(calls), fork, parent)...},
        fork{&parent, branches, sizeof...(Ts), sizeof...(Ts)} {}

  std::tuple<TypedCall<Ts>...> calls;
  CoroutineStack branches[sizeof...(Ts)];
  Fork fork;
};

template <class... Ts>
struct TupleAwaiter : AlwaysSuspends {
  TupleAwaiter(CoroutineStack& awaiting, TaskTuple<Ts...>& all) : stack(awaiting), tasks(all.tasks) {}

  void await_suspend(std::coroutine_handle<>) {
    CoroutineStack& parent = stack;
    const auto promises =
        std::apply([](auto&... task) { return std::array{&TaskAccess::take(task)...}; }, tasks);
    started.emplace(parent, promises, parent.innermost->place.priority, std::index_sequence_for<Ts...>());
    parent.take_step(CoroutineStack::Step::fork, &started->fork);
  }

  std::tuple<Stored<Ts>...> await_resume() {
    require_results(started->fork);
    return std::apply([](auto&... call) { return std::tuple<Stored<Ts>...>(std::move(*call.value)...); },
                      started->calls);
  }

  CoroutineStack& stack;
  std::tuple<Task<Ts>...>& tasks;
  std::optional<TupleFork<Ts...>> started;
};

template <class T>
struct VectorAwaiter : AlwaysSuspends {
  VectorAwaiter(CoroutineStack& awaiting, TaskVector<T>& all)
      : fork{&awaiting}, tasks(all.tasks), calls(tasks.size()) {
    branches.reserve(tasks.size());
  }

  void await_suspend(std::coroutine_handle<>) {
    CoroutineStack& parent = *fork.parent;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      calls[i].emplace(
          CallStart{TaskAccess::take(tasks[i]), branches.data() + i, parent.innermost->place.priority});
      branches.emplace_back(*calls[i], fork, parent);
    }
    fork.branches = branches.data();
    fork.unfinished = fork.count = static_cast<std::uint32_t>(branches.size());
    parent.take_step(CoroutineStack::Step::fork, &fork);
  }

  VectorOf<T> await_resume() {
    require_results(fork);
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(calls.size());
      for (std::optional<TypedCall<T>>& call : calls) values.push_back(std::move(*call->value));
      return values;
    }
  }

  Fork fork;
  std::vector<Task<T>>& tasks;
  PoolVector<CoroutineStack> branches;
  PoolVector<std::optional<TypedCall<T>>> calls;
};

/// Waits on `object` in the way that `How` says.
template <CoroutineStack::Step How, class Object>
struct ObjectAwaiter : AlwaysSuspends {
  explicit ObjectAwaiter(Object* awaited) : object(awaited) {}

  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> frame) {
    frame.promise().call->stack->take_step(How, object);
  }

  Object* object;
};

/// It is still pending only if shutdown has given up on it.
inline Outcome awaited_outcome(const Completion& completion) {
  const Outcome outcome = look_at(completion);
  return outcome == Outcome::pending ? Outcome::cancelled : outcome;
}

struct HandleAwaiter : ObjectAwaiter<CoroutineStack::Step::await_outcome, Completion> {
  using ObjectAwaiter::ObjectAwaiter;

  Outcome await_resume() const { return object != nullptr ? awaited_outcome(*object) : Outcome::done; }
};

template <class T, bool TakesValue>
struct FutureAwaiter : ObjectAwaiter<CoroutineStack::Step::await_value, Completion> {
  using ObjectAwaiter::ObjectAwaiter;

  Completion& future() const { return *object; }

  decltype(auto) await_resume() const {
    if (const Outcome outcome = awaited_outcome(future()); outcome != Outcome::done)
      throw_for(outcome, fault_of(future()));
    if constexpr (!std::is_void_v<T> && TakesValue) {
      return static_cast<FutureState<T>&>(future()).take();
    } else if constexpr (!std::is_void_v<T>) {
      return static_cast<FutureState<T>&>(future()).read();
    }
  }
};

struct CounterAwaiter : ObjectAwaiter<CoroutineStack::Step::await_counter, jobs::Counter> {
  using ObjectAwaiter::ObjectAwaiter;

  static void await_resume() {}
};

struct DelayAwaiter : AlwaysSuspends {
  DelayAwaiter(CoroutineStack& awaiting, Deadline until) : stack(awaiting), deadline(until) {}

  void await_suspend(std::coroutine_handle<>) { stack.take_step(CoroutineStack::Step::delay, &deadline); }
  static void await_resume() {}

  CoroutineStack& stack;
  Deadline deadline;
};

struct MoveAwaiter : AlwaysSuspends {
  MoveAwaiter(Call& moving, Move where) : call(moving), move(where) {}

  void await_suspend(std::coroutine_handle<>) {
    call.place.queue = move.queue != nullptr ? QueueAccess::state_of(*move.queue) : Ref<OwnQueue>();
    call.place.priority = move.priority.value_or(call.place.priority);
    call.stack->take_step(CoroutineStack::Step::move, nullptr);
  }
  static void await_resume() {}

  Call& call;
  Move move;
};

/// Gives a coroutine its own Call, and never suspends.
struct ThisCall {};

struct ThisCallAwaiter : std::suspend_never {
  explicit ThisCallAwaiter(const Call& own) : call(&own) {}

  const Call* await_resume() const noexcept { return call; }

  const Call* call;
};

template <class Inner, Shield How>
struct ShieldedAwaiter : AlwaysSuspends {
  /// An awaiter cannot be moved, so it is made in place.
  template <std::invocable Make>
  explicit ShieldedAwaiter(const Make& make) : inner(make()) {}

  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> frame) {
    frame.promise().call->shield = How;
    inner.await_suspend(frame);
  }
  decltype(auto) await_resume() { return inner.await_resume(); }

  Inner inner;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
