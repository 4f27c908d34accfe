// For headers that accept a function which returns a Task, and need no more of task.hpp than this.
#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/detail/compiler.hpp"
#include "weft/detail/ref.hpp"

namespace weft {

struct JobOptions;

template <class T>
class Future;

template <class T>
class Task;

namespace detail {

struct Completion;
class OwnQueue;

/// `Value` is what a Task gives.
template <class T>
struct TaskTraits {};

template <class T>
struct TaskTraits<Task<T>> {
  using Value = T;
};

template <class Callable, class... Arguments>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<std::decay_t<Callable>&, Arguments...>>;

template <class Callable, class... Arguments>
using TaskValueOf = typename TaskTraits<ResultOf<Callable, Arguments...>>::Value;

template <class Callable, class... Arguments>
concept ReturnsTask = requires { typename TaskValueOf<Callable, Arguments...>; };

/// Whether it does nothing unless a coroutine awaits it, and cannot be launched.
template <class T>
inline constexpr bool is_only_awaitable = false;

/// Whether dropping it drops work that has not run.
template <class T>
inline constexpr bool is_lazy = is_only_awaitable<T>;

template <class T>
inline constexpr bool is_lazy<Task<T>> = true;

template <class... Ts>
inline constexpr bool is_lazy<std::tuple<Ts...>> = (is_lazy<Ts> || ...);

template <class First, class Second>
inline constexpr bool is_lazy<std::pair<First, Second>> = is_lazy<First> || is_lazy<Second>;

template <class T>
  requires(!std::same_as<typename T::value_type, T>)
inline constexpr bool is_lazy<T> = is_lazy<typename T::value_type>;

/// For a job's result, if that is not a Task. `IsKept` says whether a future receives it.
template <class Result, bool IsKept>
constexpr void refuse_unrun_result() {
  static_assert(IsKept ? !is_only_awaitable<Result> : !is_lazy<Result>,
                "weft: nothing would await what this function returns; return a Task that co_awaits it");
}

struct TaskTerms {
  const Ref<OwnQueue>* queue = nullptr;  // Where it runs, if anywhere in particular.
  bool is_cancellable = true;            // Along with the job.
};

// task.hpp defines the rest, and whoever has a function that returns a Task has included that.

/// As `launch`, for a job that also depends on `source`, if there is one.
template <class T>
Future<T> launch_after(Completion* source, const JobOptions& options, Task<T> task);

inline namespace WEFT_EXCEPTION_MODE {

/// A task that calls `callable`, awaits the task that it returns, and only then destroys it. `T` is that
/// task's value, or void to drop it.
template <class T, ReturnsTask Callable>
Task<T> call_as_task(Callable callable);

/// The same for a BoundContinuation.
template <class U, class Bound>
Task<U> continue_as_task(Bound bound);

/// For a running job that cannot be a coroutine itself: runs the task that `callable` returns, with the job's
/// name, priority and declared data. The job waits for it, and takes on its outcome.
template <ReturnsTask Callable>
void run_task(Callable& callable, TaskTerms terms);

/// Calls the function of a node or of a scope's job.
template <class Callable>
void call_job(Callable& callable, TaskTerms terms = {}) {
  if constexpr (ReturnsTask<Callable>) {
    run_task(callable, terms);
  } else {
    refuse_unrun_result<ResultOf<Callable>, false>();
    static_cast<void>(callable());
  }
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace detail
}  // namespace weft
