// Coroutines. A suspended one holds no fiber and no thread.
#pragma once

#include <chrono>
#include <coroutine>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/detail/task_promise.hpp"

namespace weft {

/// A coroutine that starts when it is awaited or launched, which can be done once.
///
/// It may `co_await` a `Task` or `Future`, which gives the value; a `JobHandle`, which gives the outcome; a
/// `jobs::Counter`, until that is zero; an `Event`; a `Mutex`; and any standard awaitable. Where there is no
/// value it throws as `Future::get` does; without exceptions it ends with that outcome, and its locals are
/// destroyed. It resumes at the place and priority of its own last `resume_on`, or else where it was started.
///
/// Once its job is cancelled it ends `cancelled` at its present or next await, unless that is `shielded`. Its
/// locals are destroyed, and nothing is thrown. If it awaits work that its own job started, it first cancels
/// that and waits for it. Another library's awaitable is waited for too, and cannot be cancelled.
template <class T = void>
class [[nodiscard]] Task {
  static_assert(!std::is_reference_v<T>,
                "weft: a Task gives a value; use a pointer or std::reference_wrapper");

 public:
  using promise_type = detail::TaskPromise<T>;

  /// An empty task. Awaiting or launching one is `no_value`.
  Task() = default;
  Task(Task&& other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    Task replaced(std::move(other));
    std::swap(promise_, replaced.promise_);
    return *this;
  }
  /// If it was never started, destroys its arguments.
  ~Task() {
    if (promise_ != nullptr) detail::drop_task(*promise_);
  }

 private:
  friend promise_type;
  friend detail::TaskAccess;

  explicit Task(detail::TaskPromiseBase& promise) : promise_(&promise) {}

  detail::TaskPromiseBase* promise_ = nullptr;
};

namespace detail {

template <class T>
struct LaunchRecord : FutureState<T> {
  explicit LaunchRecord(Task<T>& task)
      : FutureState<T>(std::type_identity<LaunchRecord>()), launch(TaskAccess::take(task), &this->value) {
    launch.on_end = [](Completion& job) {
      static_cast<LaunchRecord&>(job).drop_holder(LaunchRecord::producer);
    };
    this->body = [](Completion& job, bool) noexcept -> Completion* {
      static_cast<LaunchRecord&>(job).launch.call.frame.destroy();
      return nullptr;
    };
  }

  Launch launch;
};

template <class T>
Future<T> launch_after(Completion* source, const JobOptions& options, Task<T> task) {
  auto& record = make_pooled<LaunchRecord<T>>(task);
  submit_coroutine(record, record.launch, options, source);
  return FutureAccess::adopt<T>(record);
}

template <class Given>
concept NoTask = !requires { typename TaskTraits<std::remove_cvref_t<Given>>::Value; };

template <class Given>
auto refuse_launch() {
  static_assert(is_accepted<Given>,
                "weft: launch takes a Task, so call the coroutine; for a function use weft::async");
  return RefusedFuture<Given>();
}

inline namespace WEFT_EXCEPTION_MODE {

// g++ warns of any frame in a header that holds a lambda, although each lambda has a frame type of its own.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

template <class T, ReturnsTask Callable>
Task<T> call_as_task(Callable callable) {
  Shielded<decltype(callable()), Shield::awaiter> task{callable()};
  if constexpr (std::is_void_v<T>) {
    static_cast<void>(co_await task);
  } else {
    co_return co_await task;
  }
}

template <class U, class Bound>
Task<U> continue_as_task(Bound bound) {
  if (!bound.can_be_called()) {
    const Future<void> cancelled;
    co_await cancelled;
  }
  [[maybe_unused]] decltype(auto) value = bound.argument();  // The task may refer to it.
  Shielded<decltype(bound()), Shield::awaiter> task{bound.call(std::forward<decltype(value)>(value))};
  co_return co_await task;
}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <ReturnsTask Callable>
void run_task(Callable& callable, TaskTerms terms) {
  Task<void> task = call_as_task<void>([&callable] { return callable(); });
  run_stand_in(TaskAccess::take(task), terms);
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace detail

/// Schedules the task as one job, which keeps its declarations until the task returns.
template <class T>
Future<T> launch(const JobOptions& options, Task<T> task) {
  return detail::launch_after(nullptr, options, std::move(task));
}

/// The same, with default options.
template <class T>
Future<T> launch(Task<T> task, std::source_location site = std::source_location::current()) {
  return weft::launch(JobOptions{.name = site}, std::move(task));
}

/// These only say what is wrong with the argument.
template <detail::NoTask Given>
auto launch(const JobOptions&, Given&&) {
  return detail::refuse_launch<Given>();
}
template <detail::NoTask Given>
auto launch(Given&&) {
  return detail::refuse_launch<Given>();
}

/// As `launch`, keeping no future. A failure is then a `lost_failure` warning.
inline void launch_detached(const JobOptions& options, Task<> task) {
  weft::launch(options, std::move(task));
}

/// The same, with default options.
inline void launch_detached(Task<> task, std::source_location site = std::source_location::current()) {
  weft::launch(std::move(task), site);
}

/// Awaitable: runs the tasks in parallel, and gives a tuple of their values, with `std::monostate` for void.
/// All run to their end, whatever becomes of the others.
template <class First, class... More>
detail::TaskTuple<First, More...> when_all(Task<First> first, Task<More>... more) {
  return {{std::move(first), std::move(more)...}};
}

/// The same, giving a vector; or nothing, for void.
template <class T>
detail::TaskVector<T> when_all(std::vector<Task<T>> tasks) {
  return {std::move(tasks)};
}

/// Awaitable: goes on as a job of that queue. If the queue is destroyed first, the coroutine ends
/// `cancelled`.
inline detail::Move resume_on(ThreadQueue& queue) { return {&queue, {}}; }

/// Awaitable: goes on as an ordinary job of that priority.
inline detail::Move resume_on(Priority priority) { return {nullptr, priority}; }

/// Awaitable: goes on once this long has passed since the call.
template <class Rep, class Period>
detail::Delay delay(std::chrono::duration<Rep, Period> time) {
  return {detail::deadline_after(time)};
}

/// Awaitable: as `awaitable`, except that cancelling the job does not end this await, nor any inside an
/// awaited task. For clean-up that must finish. It borrows an lvalue, and keeps an rvalue.
template <class Awaitable>
detail::Shielded<Awaitable> shielded(Awaitable&& awaitable) {
  return {std::forward<Awaitable>(awaitable)};
}

}  // namespace weft
