// The state of a Scope, and the record of a job spawned in one.
#pragma once

#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/detail/access.hpp"
#include "weft/detail/fault.hpp"
#include "weft/detail/memory.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/wait_queue.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

class Backlog;

struct ScopeJob : Work {
  /// Calls the callable if asked to. False if the record is a PlainScopeJob, and is left for the caller to
  /// free.
  using Consume = bool (*)(ScopeJob& self, bool call) noexcept;

  const char* name = nullptr;
  Consume consume = nullptr;
};

/// Most callables are a reference or two. The library can make and free their records itself, in fewer steps.
struct PlainScopeJob : ScopeJob {
  template <class Callable>
  static constexpr bool can_hold =
      std::is_trivially_copyable_v<Callable> && sizeof(Callable) <= 16 && alignof(Callable) <= 8;

  template <class Callable, bool Throws>
  static bool consume_as(ScopeJob& erased, bool call) noexcept {
    if (call)
      run_job_body(*std::launder(reinterpret_cast<Callable*>(static_cast<PlainScopeJob&>(erased).bytes)));
    return false;
  }

  struct Words {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
  };

  alignas(Words) unsigned char bytes[sizeof(Words)];
};

template <class Callable, bool Throws>
struct TypedScopeJob : ScopeJob {
  template <class Source>
  TypedScopeJob(std::in_place_t, Source&& source) : callable(std::forward<Source>(source)) {
    consume = [](ScopeJob& erased, bool call) noexcept {
      auto& self = static_cast<TypedScopeJob&>(erased);
      if (call) run_job_body(self.callable);
      destroy_pooled(self);
      return true;
    };
  }

  Callable callable;
};

/// The count of unfinished jobs is kept in two parts, so that the fiber that made the scope needs no atomic
/// update to spawn a job or to take one back. Their sum is `shared + own - folded`.
struct WEFT_API ScopeState {
  WEFT_ALWAYS_INLINE ScopeState(const char* scope_name, const std::optional<Priority>& job_priority)
      : name(scope_name),
        priority(job_priority.value_or(Priority::normal)),
        has_priority(job_priority.has_value()) {
    open();
  }

  WEFT_ALWAYS_INLINE ~ScopeState() = default;

  void open();
  void submit(ScopeJob& job);
  // The callable comes as two words, because g++ would pass a struct on through the stack, and stall on it.
  void submit_plain(const char* job_name, ScopeJob::Consume consume, std::uint64_t low, std::uint64_t high);
  Outcome finish();
  void finish_in_destructor();
  void cancel();
  std::exception_ptr last_exception() const;

  // `shared` is read first. Whoever spawned a job that it shows as ended has by then been seen to do so.
  WEFT_ALWAYS_INLINE bool has_unfinished_jobs() const {
    const std::int64_t shared_count = shared.value() >> 1;
    return shared_count + own != folded;
  }

  WEFT_ALWAYS_INLINE bool is_fresh() const { return !has_unfinished_jobs() && !troubled && !last_fault; }

  WaitQueue shared;  // A countdown, which may be negative.
  WaitQueue cancel_request;
  const char* name;
  Priority priority;
  bool has_priority;
  Relaxed<bool> troubled;  // It was cancelled, or a job did not end `done`.
  Access access;
  Ref<Counted> declarations;  // Keeps `access` valid.
  Ref<Backlog> backlog;       // Only inside a StayOnThread.
  Atomic<Counted*> fault{nullptr};
  FaultRef last_fault;
  Fiber* owner = nullptr;
  int exceptions_in_flight = 0;
  std::int64_t folded = 0;  // How much of `own` a waiter has added to `shared`.
  // Only the owner writes it. A cache line away from `troubled`, which every job reads.
  Relaxed<std::int64_t> own;
};

}  // namespace weft::detail
