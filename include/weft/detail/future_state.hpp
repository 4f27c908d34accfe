// A completion with a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "weft/detail/completion.hpp"

namespace weft::detail {

/// How a value is kept, and how it appears in a tuple.
template <class T>
using Stored = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

/// Containers claim to be copyable whatever they hold, so this looks inside them.
template <class T>
struct IsCopyable : std::is_copy_constructible<T> {};

template <class T>
  requires(!std::is_same_v<typename T::value_type, T>) && requires(T container) { container.begin(); }
struct IsCopyable<T> : std::conjunction<std::is_copy_constructible<T>, IsCopyable<typename T::value_type>> {};

template <class T>
struct IsCopyable<std::optional<T>> : IsCopyable<T> {};

template <class... Ts>
struct IsCopyable<std::tuple<Ts...>> : std::conjunction<IsCopyable<Ts>...> {};

template <class... Ts>
struct IsCopyable<std::variant<Ts...>> : std::conjunction<IsCopyable<Ts>...> {};

template <class First, class Second>
struct IsCopyable<std::pair<First, Second>> : std::conjunction<IsCopyable<First>, IsCopyable<Second>> {};

/// If it is `done`, its value has been moved out.
[[noreturn]] WEFT_API void abort_no_value(const Completion& state);

template <class T>
struct FutureState : Completion {
  using Completion::Completion;

  /// Stores what `produce()` returns.
  template <class Produce>
  void fill(Produce&& produce) {
    if constexpr (std::is_void_v<T>) {
      produce();
      value.emplace();
    } else {
      value.emplace(produce());
    }
    drop_holder(producer);
  }

  const Stored<T>& read() const {
    if (moved) abort_no_value(*this);
    return *value;
  }

  Stored<T> take() {
    if constexpr (IsCopyable<Stored<T>>::value) {
      // If this line does not compile, T claims to be copyable and is not: delete its copy constructor.
      if (std::is_trivially_copyable_v<Stored<T>> || holders >= 2 * future) return read();
    }
    if (moved.exchange(true)) abort_no_value(*this);
    return std::move(*value);
  }

  // The value goes with its last holder, since the library could not destroy it with the record.
  void add_future() {
    if constexpr (!std::is_trivially_copyable_v<Stored<T>>) holders += future;
  }
  void drop_holder([[maybe_unused]] std::uint32_t share) {
    if constexpr (!std::is_trivially_copyable_v<Stored<T>>) {
      if (holders == share || holders.fetch_sub(share) == share) value.reset();
    }
  }

  // Shares of `holders`. The producer is a job until it has stored the value, or a Promise while it lives.
  static constexpr std::uint32_t producer = 1;
  static constexpr std::uint32_t future = 2;

  Atomic<std::uint32_t> holders{producer + future};
  Atomic<bool> moved{false};
  std::optional<Stored<T>> value;
};

/// A promise is opened; claimed by the one call that sets it; and finished by that call, or dropped.
WEFT_API void open_promise(Completion& promise);
WEFT_API void claim_promise(Completion* promise);
WEFT_API void finish_promise(Completion& promise, Outcome outcome, std::string_view why = {},
                             std::exception_ptr exception = {});
/// Claims and finishes it, with the very failure of `failed`.
WEFT_API void fail_like(Completion& promise, const Completion& failed);
WEFT_API bool is_promise_cancelled(const Completion* promise);
[[noreturn]] WEFT_API void abort_empty_promise();

/// What Promise::on_cancel was given. It waits on the promise's request to cancel.
struct CancelCallback : Waiter {
  /// Calls the callable if asked to, and frees the record.
  void (*consume)(CancelCallback& self, bool call) noexcept = nullptr;
  Completion* promise = nullptr;
  GroupState* group = nullptr;  // It counts as a member.
};

template <class Callable>
struct TypedCancelCallback : CancelCallback {
  explicit TypedCancelCallback(Callable source) : callable(std::move(source)) {
    consume = [](CancelCallback& erased, bool call) noexcept {
      auto& self = static_cast<TypedCancelCallback&>(erased);
      if (call) self.callable();
      destroy_pooled(self);
    };
  }

  Callable callable;
};

WEFT_API void call_on_cancel(Completion* promise, CancelCallback& callback);

template <class T>
struct PromiseRecord : FutureState<T> {
  PromiseRecord() : FutureState<T>(std::type_identity<PromiseRecord>()) { this->holders = this->producer; }
};

/// Finishes with the index of the first of `inputs` to do so.
WEFT_API FutureState<std::size_t>& gather_first(Completion* const* inputs, std::size_t count);

inline namespace WEFT_EXCEPTION_MODE {

/// What asking for a value that is not there comes to, where exceptions are on.
inline void throw_for([[maybe_unused]] Outcome outcome, [[maybe_unused]] const Fault* fault) {
#if WEFT_EXCEPTIONS
  if (outcome != Outcome::failed) throw Cancelled();
  rethrow_if_any(exception_of(fault));
  throw Failure(text_of(fault));
#endif
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
