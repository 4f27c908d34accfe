// The state of a Scope, and the record of a job spawned in one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "weft/detail/access.hpp"
#include "weft/detail/fault.hpp"
#include "weft/detail/memory.hpp"
#include "weft/detail/origin.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/detail/wait_queue.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

/// Calls the job's callable if asked to, and frees the record.
using ConsumeJob = void (*)(Work& job, bool call) noexcept;

/// `name` is null for a job that goes by its scope's.
WEFT_API Work* run_scope_job(Work& job, Fiber& self, Priority priority, ConsumeJob consume, const Name* name);

/// Stands for the scope's name, and takes no room. So a job with two words of captures fits one cache line.
struct NoName {};

inline const Name* address_of(const Name& name) { return &name; }
inline const Name* address_of(NoName) { return nullptr; }

template <class OwnName, class Callable, bool Throws>
struct ScopeJob : Work {
  template <class Source>
  ScopeJob(const OwnName& own_name, Source&& source)
      : Work{start}, name(own_name), callable(std::forward<Source>(source)) {}

  static Work* start(Work& job, Fiber& self, Priority priority) {
    const OwnName own_name = static_cast<ScopeJob&>(job).name;  // It is needed for longer than the record.
    return run_scope_job(job, self, priority, consume, address_of(own_name));
  }

  static void consume(Work& job, bool call) noexcept {
    auto& self = static_cast<ScopeJob&>(job);
    if (call) run_job_body([&] { call_job(self.callable); });
    destroy_pooled(self);
  }

  [[no_unique_address]] OwnName name;
  Callable callable;
};

/// The count of unfinished jobs is kept in two parts, so that the fiber that made the scope needs no atomic
/// update to spawn a job or to take one back. Their sum is `shared + own - folded`.
struct WEFT_API ScopeState : JobGroup {
  // NOLINTNEXTLINE(*-member-init): the gaps are never read.
  WEFT_ALWAYS_INLINE ScopeState(const Name& scope_name, const std::optional<Priority>& job_priority)
      : priority(job_priority), name(scope_name) {
    open();
  }
  WEFT_ALWAYS_INLINE ~ScopeState() = default;

  void open();
  void submit(Work& record, ConsumeJob consume, const Name* own_name);
  Outcome finish();
  void finish_in_destructor();
  void cancel();
  std::exception_ptr last_exception() const;

  // `shared` is read first. Whoever spawned a job that it shows as ended has by then been seen to do so.
  WEFT_ALWAYS_INLINE bool has_unfinished_jobs() const {
    const std::int64_t shared_count = shared;
    return shared_count + own != folded;
  }
  WEFT_ALWAYS_INLINE bool is_fresh() const {
    return !has_unfinished_jobs() && !troubled && !is_observed && !last_fault;
  }

  // Every job reads these.
  Relaxed<Priority> least_urgent{Priority::high};  // Of its jobs.
  std::optional<Priority> priority;
  Relaxed<bool> troubled;     // It was cancelled, or a job did not end `done`.
  Relaxed<bool> is_observed;  // An observer knows of its jobs, and has yet to hear of the wait for them.
  bool is_pinned = false;     // It was made inside a StayOnThread.
  bool ends_before_its_maker = false;  // Known only if that is in a group.
  int exceptions_in_flight = 0;
  Name name;
  Origin origin;
  Fiber* owner = nullptr;
  std::uint64_t coroutine = 0;  // As its maker's Job has it.
  WaitQueue cancel_request;
  Access access;
  Ref<Counted> declarations;  // Keeps `access` valid.
  Ref<GroupState> group;      // And `origin`.
  Atomic<Counted*> fault{nullptr};
  FaultRef last_fault;

  // The owner and the thieves each write a cache line of their own.
  std::array<std::byte, 40> first_gap;
  Relaxed<std::int64_t> own;
  std::int64_t folded = 0;  // How much of `own` a waiter has added to `shared`.
  std::array<std::byte, 56> second_gap;
  Atomic<std::int64_t> shared{0};  // It may be negative.
  Atomic<unsigned> pinned_spawns{0};
  std::array<std::byte, 52> third_gap;
};

}  // namespace weft::detail
