// What `co_await` does in a Task, for each thing that can be awaited.
#pragma once

#include <array>
#include <coroutine>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "weft/detail/strand.hpp"
#include "weft/jobs.hpp"
#include "weft/when.hpp"

namespace weft {

template <class T>
class Task;

namespace detail {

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

struct TaskAccess {
  /// Makes `call` the owner of the task's frame, and `value` the place for its result.
  template <class T>
  static void bind(Task<T>& task, Call& call, std::optional<Stored<T>>& value) {
    TaskPromiseBase* const promise = std::exchange(task.promise_, nullptr);
    if (promise == nullptr) abort_empty_task();
    call.frame = std::coroutine_handle<>::from_address(promise->frame);
    call.can_be_thrown_into = promise->can_be_thrown_into;
    promise->call = &call;
    promise->value = &value;
  }
};

inline namespace WEFT_EXCEPTION_MODE {

/// Code without exceptions is never resumed for a value that is missing, so these need not check there.
inline void require_result(const Call& call) {
  if (call.outcome != Outcome::done) throw_for(call.outcome, call.fault.get());
}

template <class T>
struct TypedCall : Call {
  std::optional<Stored<T>> value;
};

struct AlwaysSuspends {
  static bool await_ready() noexcept { return false; }
};

template <class T>
struct TaskAwaiter : AlwaysSuspends {
  TaskAwaiter(Strand& awaiting, Task<T>& awaited) : strand(awaiting), task(awaited) {}

  void await_suspend(std::coroutine_handle<>) {
    TaskAccess::bind(task, call, call.value);
    strand.take_step(Strand::Step::enter_call, static_cast<Call*>(&call));
  }

  T await_resume() {
    require_result(call);
    if constexpr (!std::is_void_v<T>) return std::move(*call.value);
  }

  Strand& strand;
  Task<T>& task;
  TypedCall<T> call;
};

struct ForkAwaiter {
  explicit ForkAwaiter(Strand& awaiting) { fork.parent = &awaiting; }

  template <class T>
  void bind(Task<T>& task, Strand& branch, TypedCall<T>& call) {
    const Strand& parent = *fork.parent;
    TaskAccess::bind(task, call, call.value);
    call.strand = &branch;
    call.place.priority = parent.innermost->place.priority;
    branch.run = parent.run;
    branch.group = parent.group;
    branch.innermost = &call;
    branch.fork = &fork;
  }

  void start(Strand* branches, std::size_t count) {
    fork.branches = branches;
    fork.count = static_cast<std::uint32_t>(count);
    fork.parent->take_step(Strand::Step::fork, &fork);
  }

  void require_results() const {
    if (fork.went_wrong) require_result(worst_of(fork));
  }

  Fork fork;
};

template <class... Ts>
struct TupleAwaiter : ForkAwaiter, AlwaysSuspends {
  TupleAwaiter(Strand& awaiting, TaskTuple<Ts...>& all) : ForkAwaiter(awaiting), tasks(all.tasks) {}

  void await_suspend(std::coroutine_handle<>) {
    [this]<std::size_t... I>(std::index_sequence<I...>) {
      (bind(std::get<I>(tasks), std::get<I>(branches), std::get<I>(calls)), ...);
    }(std::index_sequence_for<Ts...>());
    start(branches.data(), branches.size());
  }

  std::tuple<Stored<Ts>...> await_resume() {
    require_results();
    return std::apply([](auto&... call) { return std::tuple<Stored<Ts>...>(std::move(*call.value)...); },
                      calls);
  }

  std::tuple<Task<Ts>...>& tasks;
  std::array<Strand, sizeof...(Ts)> branches;
  std::tuple<TypedCall<Ts>...> calls;
};

template <class T>
struct VectorAwaiter : ForkAwaiter {
  VectorAwaiter(Strand& awaiting, TaskVector<T>& all)
      : ForkAwaiter(awaiting), tasks(all.tasks), branches(tasks.size()), calls(tasks.size()) {}

  bool await_ready() const { return tasks.empty(); }

  void await_suspend(std::coroutine_handle<>) {
    for (std::size_t i = 0; i < tasks.size(); ++i) bind(tasks[i], branches[i], calls[i]);
    start(branches.data(), branches.size());
  }

  VectorOf<T> await_resume() {
    require_results();
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(calls.size());
      for (TypedCall<T>& call : calls) values.push_back(std::move(*call.value));
      return values;
    }
  }

  std::vector<Task<T>>& tasks;
  PoolVector<Strand> branches;
  PoolVector<TypedCall<T>> calls;
};

/// Waits on `object` in the way that `step` says.
template <Strand::Step How>
struct ObjectAwaiter {
  ObjectAwaiter(Strand& awaiting, void* object) {
    suspension.strand = &awaiting;
    suspension.object = object;
  }

  void await_suspend(std::coroutine_handle<>) { suspension.strand->take_step(How, &suspension); }

  Suspension suspension;
};

/// It is still pending only if shutdown has given up on it.
inline Outcome awaited_outcome(const Completion& completion) {
  const Outcome outcome = look_at(completion);
  return outcome == Outcome::pending ? Outcome::cancelled : outcome;
}

struct HandleAwaiter : ObjectAwaiter<Strand::Step::await_outcome> {
  using ObjectAwaiter::ObjectAwaiter;

  const Completion* job() const { return static_cast<const Completion*>(suspension.object); }
  bool await_ready() const { return job() == nullptr || job()->outcome() != Outcome::pending; }
  Outcome await_resume() const { return job() != nullptr ? awaited_outcome(*job()) : Outcome::done; }
};

template <class T, bool TakesValue>
struct FutureAwaiter : ObjectAwaiter<Strand::Step::await_value> {
  using ObjectAwaiter::ObjectAwaiter;

  Completion& future() const { return *static_cast<Completion*>(suspension.object); }
  bool await_ready() const { return future().outcome() == Outcome::done; }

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

struct CounterAwaiter : ObjectAwaiter<Strand::Step::await_counter> {
  using ObjectAwaiter::ObjectAwaiter;

  bool await_ready() const { return static_cast<const jobs::Counter*>(suspension.object)->value() == 0; }
  static void await_resume() {}
};

struct DelayAwaiter : AlwaysSuspends {
  DelayAwaiter(Strand& awaiting, Deadline until) : strand(awaiting), deadline(until) {}

  void await_suspend(std::coroutine_handle<>) { strand.take_step(Strand::Step::delay, &deadline); }
  static void await_resume() {}

  Strand& strand;
  Deadline deadline;
};

struct MoveAwaiter : AlwaysSuspends {
  MoveAwaiter(Call& moving, Move where) : call(moving), move(where) {}

  void await_suspend(std::coroutine_handle<>) {
    call.place.queue = move.queue != nullptr ? QueueAccess::state_of(*move.queue) : Ref<OwnQueue>();
    call.place.priority = move.priority.value_or(call.place.priority);
    call.strand->take_step(Strand::Step::move, nullptr);
  }
  static void await_resume() {}

  Call& call;
  Move move;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace detail
}  // namespace weft
