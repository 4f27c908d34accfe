// Values that arrive later. Promises, futures and continuations may end in any order, and outlive the
// scheduler.
#pragma once

#include <chrono>
#include <concepts>
#include <exception>
#include <source_location>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weft/detail/continuation.hpp"
#include "weft/detail/future_awaiter.hpp"
#include "weft/detail/future_state.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/detail/wrong_callable.hpp"
#include "weft/job_options.hpp"

namespace weft {

namespace detail {

struct PromiseAccess {
  static Completion* state_of(const auto& promise) { return promise.state_.get(); }
};

}  // namespace detail

/// The outcome of a job or promise, and its value if that is `done`. Copies share them. An empty future is
/// cancelled. Any thread may call the const members.
template <class T>
class Future {
  static_assert(!std::is_reference_v<T>,
                "weft: a Future holds a value; use a pointer or std::reference_wrapper");

 public:
  Future() = default;
  Future(const Future& other) : state_(other.state_) {
    if (state_) state_->add_future();
  }
  Future(Future&& other) noexcept = default;
  Future& operator=(Future other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Future() {
    if (state_) state_->drop_holder(state_->future);
  }

  /// Whether it has finished, with a value or without.
  [[nodiscard]] bool is_ready() const { return handle().is_finished(); }
  /// `pending` until it has finished.
  [[nodiscard]] Outcome outcome() const { return detail::look_at(completion()); }

  /// Why it failed; empty if it has not.
  [[nodiscard]] std::string error() const { return detail::text_of(detail::fault_of(completion())); }

  /// As `JobHandle::cancel`. A promise's future only tells the promise, and ends when that is set or dropped.
  void cancel() const { handle().cancel(); }

  /// As `JobHandle::wait`.
  template <bool Throws = detail::exceptions_enabled>
  Outcome wait() const {
    return handle().template wait<Throws>();
  }

  /// As `JobHandle::wait_for`.
  template <class Rep, class Period, bool Throws = detail::exceptions_enabled>
  Outcome wait_for(std::chrono::duration<Rep, Period> time) const {
    return handle().template wait_for<Rep, Period, Throws>(time);
  }

  /// Waits, and gives a `const T&`. If there is no value it rethrows the exception, or throws `Failure` or
  /// `Cancelled`; in code without exceptions that is `no_value`.
  template <bool Throws = detail::exceptions_enabled>
  decltype(auto) get() const& {
    [[maybe_unused]] const auto& state = state_with_value<Throws>();
    if constexpr (!std::is_void_v<T>) return state.read();
  }

  /// The same, giving a `T`: a copy if other futures hold the value and it can be copied. Otherwise it is
  /// moved out, and reading it again is `no_value`.
  template <bool Throws = detail::exceptions_enabled>
  T get() && {
    [[maybe_unused]] auto& state = state_with_value<Throws>();
    if constexpr (!std::is_void_v<T>) return state.take();
  }

  /// Schedules `next(const T&)`, or `next()` for void, as a job that depends on this, and gives a future of
  /// its result. If that is itself a future, it is unwrapped; a `Task` is run as `schedule` runs it.
  template <class Callable, bool Throws = detail::exceptions_enabled>
  auto then(const JobOptions& options, Callable&& next) const& {
    return detail::continue_with<false>(*this, std::forward<Callable>(next), options);
  }
  template <class Callable, bool Throws = detail::exceptions_enabled>
  auto then(Callable&& next, std::source_location site = std::source_location::current()) const& {
    return detail::continue_with<false>(*this, std::forward<Callable>(next), {.name = site});
  }

  /// The same, passing a `T` as `get` on an rvalue gives it. This future is then empty.
  template <class Callable, bool Throws = detail::exceptions_enabled>
  auto then(const JobOptions& options, Callable&& next) && {
    return detail::continue_with<true>(std::move(*this), std::forward<Callable>(next), options);
  }
  template <class Callable, bool Throws = detail::exceptions_enabled>
  auto then(Callable&& next, std::source_location site = std::source_location::current()) && {
    return detail::continue_with<true>(std::move(*this), std::forward<Callable>(next), {.name = site});
  }

  /// For the coroutines of other libraries: gives what `get` gives. One that has to wait is resumed by a job,
  /// on a worker. The future must last until then.
  template <bool Throws = detail::exceptions_enabled>
  auto operator co_await() const& {
    return detail::ForeignFutureAwaiter<const Future&>{*this};
  }
  template <bool Throws = detail::exceptions_enabled>
  auto operator co_await() && {
    static_assert(
        detail::can_await_temporary<T>,
        "weft: this g++ miscompiles temporaries in co_await; name the Future first, then await the name");
    return detail::ForeignFutureAwaiter<Future&&>{*this};
  }

  /// The job or promise behind it.
  [[nodiscard]] JobHandle handle() const { return detail::HandleAccess::share(completion()); }

 private:
  friend detail::FutureAccess;

  explicit Future(detail::FutureState<T>& state)
      : state_(detail::Ref<detail::FutureState<T>>::adopt(&state)) {}

  detail::Completion& completion() const { return detail::FutureAccess::completion_of(*this); }

  template <bool Throws>
  detail::FutureState<T>& state_with_value() const {
    detail::Completion& state = completion();
    const Outcome outcome = detail::wait_for(state, detail::never);
    if (outcome == Outcome::done) return static_cast<detail::FutureState<T>&>(state);
    detail::throw_for(outcome, detail::fault_of(state));
    detail::abort_no_value(state);
  }

  detail::Ref<detail::FutureState<T>> state_;
};

/// The sending end of a future, for results that come from outside any job. Setting it twice, or after moving
/// from it, is `promise_misuse`. If it is dropped unset, its future ends `cancelled`.
template <class T>
class Promise {
  using State = detail::FutureState<T>;

 public:
  Promise() : state_(detail::Ref<State>::adopt(&detail::make_pooled<detail::PromiseRecord<T>>())) {
    detail::open_promise(*state_);
  }
  Promise(Promise&& other) noexcept = default;
  Promise& operator=(Promise&& other) noexcept {
    Promise replaced(std::move(other));
    std::swap(state_, replaced.state_);
    return *this;
  }
  ~Promise() {
    if (!state_) return;
    if (!state_->is_settled) detail::finish_promise(*state_, Outcome::cancelled);
    state_->drop_holder(State::producer);
  }

  /// May be called any number of times. A later future finds no value if an earlier one has moved it out.
  [[nodiscard]] Future<T> get_future() const {
    if (!state_) detail::abort_empty_promise();
    state_->retain();
    state_->add_future();
    return detail::FutureAccess::adopt(*state_);
  }

  /// Ends the future `done`. Its continuations are queued, and never run inside this call.
  void set_value(detail::Stored<T> value)
    requires(!std::is_void_v<T>)
  {
    keep(std::move(value));
  }
  void set_value()
    requires std::is_void_v<T>
  {
    keep({});
  }

  /// Ends the future as a job that threw this would end.
  template <bool Throws = detail::exceptions_enabled>
  void set_exception(std::exception_ptr exception) {
    detail::claim_promise(state_.get());
    const detail::Thrown thrown = detail::examine(exception);
    detail::finish_promise(*state_, thrown.outcome, thrown.text, std::move(exception));
  }

  /// Ends the future `failed`.
  void fail(std::string_view why) {
    detail::claim_promise(state_.get());
    detail::finish_promise(*state_, Outcome::failed, why);
  }

  /// Whether its future has been cancelled. That future still ends only when this is set or dropped.
  [[nodiscard]] bool cancelled() const { return detail::is_promise_cancelled(state_.get()); }

  /// Has `callback()` called when its future is cancelled, by whoever cancels, or now if it has been; but not
  /// once the promise is set or dropped. The callback may do either. It must not throw or wait, and the
  /// future does not end while it runs. A second callback is `promise_misuse`.
  template <class Callable>
    requires std::invocable<std::decay_t<Callable>&>
  void on_cancel(Callable&& callback) {
    using Record = detail::TypedCancelCallback<std::decay_t<Callable>>;
    detail::call_on_cancel(state_.get(), detail::make_pooled<Record>(std::forward<Callable>(callback)));
  }

 private:
  friend detail::PromiseAccess;

  void keep(detail::Stored<T>&& value) {
    detail::claim_promise(state_.get());
    state_->value.emplace(std::move(value));
    detail::finish_promise(*state_, Outcome::done);
  }

  detail::Ref<State> state_;
};

inline namespace WEFT_EXCEPTION_MODE {

/// As `schedule`, and gives a future of what `job()` returns; or, if that is a `Task`, of the task's value.
template <detail::JobFunction Callable>
auto async(const JobOptions& options, Callable&& job) {
  if constexpr (detail::ReturnsTask<Callable>) {
    return detail::launch_after(
        nullptr, options, detail::call_as_task<detail::TaskValueOf<Callable>>(std::forward<Callable>(job)));
  } else {
    detail::refuse_unrun_result<detail::ResultOf<Callable>, true>();
    auto& record = detail::make_future_job(std::forward<Callable>(job));
    detail::submit(record, options);
    return detail::FutureAccess::adopt(record);
  }
}

/// The same, with default options.
template <detail::JobFunction Callable>
auto async(Callable&& job, std::source_location site = std::source_location::current()) {
  return weft::async(JobOptions{.name = site}, std::forward<Callable>(job));
}

/// These only say what is wrong with the function.
template <detail::WrongJobFunction Given, class... Arguments>
auto async(const JobOptions&, Given&&, Arguments&&...) {
  detail::refuse_job<Given>();
  return detail::RefusedFuture<Given>();
}
template <detail::WrongJobFunction Given, class... Arguments>
auto async(Given&&, Arguments&&...) {
  detail::refuse_job<Given>();
  return detail::RefusedFuture<Given>();
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
