#pragma once

#include <concepts>
#include <optional>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

#include "weft/detail/scope_state.hpp"
#include "weft/detail/wrong_callable.hpp"
#include "weft/name.hpp"
#include "weft/outcome.hpp"
#include "weft/priority.hpp"

namespace weft {

/// The settings of a `Scope`.
struct ScopeOptions {
  /// For reports, and for jobs that are given no name of their own.
  Name name = std::source_location::current();
  /// Unset: each job takes that of whoever spawns it.
  std::optional<Priority> priority = {};
};

/// A group of jobs that ends before its own lifetime does. They may borrow whatever was declared before the
/// scope, use the data that its maker declared, and wait for each other.
class Scope {
 public:
  WEFT_ALWAYS_INLINE Scope(std::source_location site = std::source_location::current()) : state_(site, {}) {}
  explicit Scope(const ScopeOptions& options) : state_(options.name, options.priority) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// Waits, and first cancels if an exception is passing through. A failure found here is a `lost_failure`.
  WEFT_ALWAYS_INLINE ~Scope() {
    if (!state_.is_fresh()) state_.finish_in_destructor();
  }

  /// Queues `job()`. Any thread may call it, and so may the scope's own jobs.
  template <detail::JobFunction Callable, bool Throws = detail::exceptions_enabled>
  void spawn(const Name& name, Callable&& job) {
    submit<Throws>(name, std::forward<Callable>(job));
  }

  /// The same, under the scope's name.
  template <detail::JobFunction Callable, bool Throws = detail::exceptions_enabled>
  void spawn(Callable&& job) {
    submit<Throws>(detail::NoName(), std::forward<Callable>(job));
  }

  /// These only say what is wrong with the function.
  template <detail::WrongJobFunction Given>
  void spawn(const Name&, Given&&) {
    detail::refuse_job<Given>();
  }
  template <detail::WrongJobFunction Given>
  void spawn(Given&&) {
    detail::refuse_job<Given>();
  }

  /// Waits for all the jobs. Rethrows the first exception; otherwise gives `failed` if one failed,
  /// `cancelled` if the scope or one of them was, or `done`. Then the scope is fresh again. One waiter at a
  /// time.
  template <bool Throws = detail::exceptions_enabled>
  WEFT_ALWAYS_INLINE Outcome wait() {
    if (state_.is_fresh()) return Outcome::done;
    const Outcome outcome = state_.finish();
    if (outcome == Outcome::failed) detail::rethrow_if_any(state_.last_exception());
    return outcome;
  }

  /// Why the last wait failed; empty if it did not.
  [[nodiscard]] WEFT_API std::string error() const;

  /// Until the next wait has ended, skips the jobs that have not started and asks the others to stop. The
  /// first failure does the same.
  void cancel() { state_.cancel(); }

 private:
  template <bool Throws, class OwnName, class Callable>
  void submit(const OwnName& name, Callable&& job) {
    using Record = detail::ScopeJob<OwnName, std::decay_t<Callable>, Throws>;
    state_.submit(detail::make_pooled<Record>(name, std::forward<Callable>(job)), Record::consume,
                  detail::address_of(name));
  }

  detail::ScopeState state_;
};

}  // namespace weft
