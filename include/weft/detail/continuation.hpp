// The job behind Future::then.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/detail/future_state.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/detail/wrong_callable.hpp"
#include "weft/job_options.hpp"

namespace weft::detail {

struct FutureAccess {
  /// Takes over the reference and the holder that a state is born with.
  template <class T>
  static Future<T> adopt(FutureState<T>& state) {
    return Future<T>(state);
  }
  template <class T>
  static FutureState<T>* state_of(const Future<T>& future) {
    return future.state_.get();
  }
  template <class T>
  static Completion& completion_of(const Future<T>& future) {
    return future.state_ ? *future.state_ : cancelled_completion();
  }
};

/// Whether `Callable` accepts a future's value, passed as `Value`. It is asserted, and not a constraint of
/// `then`: there it would try a generic lambda on the overload that is not chosen.
template <class Callable, class T, class Value>
concept Continuation = (std::is_void_v<T> && std::invocable<std::decay_t<Callable>&>) ||
                       (!std::is_void_v<T> && std::invocable<std::decay_t<Callable>&, Value>);

inline namespace WEFT_EXCEPTION_MODE {

/// The record of a job whose future is to hold what `job()` returns.
template <class Callable>
FutureState<ResultOf<Callable>>& make_future_job(Callable&& job) {
  using State = FutureState<ResultOf<Callable>>;
  return make_job<State>([job = std::forward<Callable>(job)](State& state) mutable { state.fill(job); });
}

/// A continuation's callable, together with the future that it is called for.
template <bool TakesValue, class T, class Callable>
struct BoundContinuation {
  /// A job that runs `always` may find no value. It then ends as its source did.
  bool can_be_called() const {
    const Completion& state = FutureAccess::completion_of(source);
    if (std::is_void_v<T> || state.outcome() == Outcome::done) return true;
    take_on_outcome_of(state);
    return false;
  }

  decltype(auto) argument() const {
    if constexpr (std::is_void_v<T>) {
      return Stored<void>();
    } else if constexpr (TakesValue) {
      return FutureAccess::state_of(source)->take();
    } else {
      return FutureAccess::state_of(source)->read();
    }
  }

  template <class Value>
  auto call([[maybe_unused]] Value&& value) {
    if constexpr (std::is_void_v<T>) {
      return callable();
    } else {
      return callable(std::forward<Value>(value));
    }
  }

  auto operator()() { return call(argument()); }

  Future<T> source;
  [[no_unique_address]] Callable callable;
};

/// For a continuation that returns a future: the job goes on until that has finished, and then takes its
/// value.
template <class U, class Bound>
struct UnwrappingRecord : FutureState<U> {
  explicit UnwrappingRecord(Bound&& source)
      : FutureState<U>(std::type_identity<UnwrappingRecord>()), bound(std::move(source)) {
    this->body = call_continuation;
  }

  static Completion* call_continuation(Completion& erased, bool call) noexcept {
    auto& self = static_cast<UnwrappingRecord&>(erased);
    call = call && self.bound->can_be_called();
    if (call) run_job_body([&] { self.inner = (*self.bound)(); });
    self.bound.reset();
    self.body = take_inner_value;
    return call ? &FutureAccess::completion_of(self.inner) : nullptr;
  }

  static Completion* take_inner_value(Completion& erased, bool call) noexcept {
    auto& self = static_cast<UnwrappingRecord&>(erased);
    if (call) run_job_body([&] { self.fill([&] { return FutureAccess::state_of(self.inner)->take(); }); });
    self.inner = {};
    return nullptr;
  }

  std::optional<Bound> bound;
  Future<U> inner;
};

template <class U, class Bound>
FutureState<U>& make_continuation(std::type_identity<U>, Bound bound) {
  return make_job<FutureState<U>>([bound = std::move(bound)](FutureState<U>& state) mutable {
    if (bound.can_be_called()) state.fill(bound);
  });
}

template <class U, class Bound>
FutureState<U>& make_continuation(std::type_identity<Future<U>>, Bound bound) {
  return make_pooled<UnwrappingRecord<U, Bound>>(std::move(bound));
}

template <bool TakesValue, class T, class Callable>
  requires(!Continuation<Callable, T, std::conditional_t<TakesValue, Stored<T>, const Stored<T>&>>)
auto continue_with(const Future<T>&, Callable&&, const JobOptions&) {
  static_assert(is_accepted<Callable>,
                "weft: a continuation takes the value: a const T& on an lvalue future, a T on an rvalue, "
                "nothing for void");
  return RefusedFuture<Callable>();
}

template <bool TakesValue, class T, class Callable>
  requires Continuation<Callable, T, std::conditional_t<TakesValue, Stored<T>, const Stored<T>&>>
auto continue_with(Future<T> source, Callable&& next, const JobOptions& options) {
  using Bound = BoundContinuation<TakesValue, T, std::decay_t<Callable>>;
  Completion& input = FutureAccess::completion_of(source);
  Bound bound{std::move(source), std::forward<Callable>(next)};
  if constexpr (ReturnsTask<Bound>) {
    return launch_after(&input, options, continue_as_task<TaskValueOf<Bound>>(std::move(bound)));
  } else {
    refuse_unrun_result<ResultOf<Bound>, true>();
    auto& job = make_continuation(std::type_identity<ResultOf<Bound>>(), std::move(bound));
    submit(job, options, &input);
    return FutureAccess::adopt(job);
  }
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
