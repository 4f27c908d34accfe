#pragma once

#include <chrono>
#include <concepts>
#include <ranges>
#include <string>

#include "weft/detail/completion.hpp"
#include "weft/outcome.hpp"

namespace weft {

namespace detail {
struct HandleAccess;
}

/// What became of `JobHandle::add_dependency`.
enum class Link {
  added,
  too_late,     ///< The job has no unmet dependency left, so it may have started.
  would_cycle,  ///< The other job already depends on this one.
};

/// Refers to a job. Copies refer to the same one, dropping them does not affect it, and they may outlive the
/// scheduler. An empty handle is done. Any thread may call the const members.
class WEFT_API JobHandle {
 public:
  JobHandle() = default;

  /// `pending` until the job has finished.
  [[nodiscard]] Outcome outcome() const { return job_ ? detail::look_at(*job_) : Outcome::done; }
  /// Unlike `outcome`, this does not count as looking at a failure.
  [[nodiscard]] bool is_finished() const;
  /// Whether it has finished, and was not skipped.
  [[nodiscard]] bool ran() const;
  /// Why it failed; empty if it has not.
  [[nodiscard]] std::string error() const {
    return job_ ? detail::text_of(detail::fault_of(*job_)) : std::string();
  }

  /// Waits until it has finished and its callable is destroyed. Rethrows its exception, if it has one.
  template <bool Throws = detail::exceptions_enabled>
  Outcome wait() const {
    return wait_until<Throws>(detail::never);
  }

  /// The same, but gives `pending` if the time runs out first.
  template <class Rep, class Period, bool Throws = detail::exceptions_enabled>
  Outcome wait_for(std::chrono::duration<Rep, Period> time) const {
    return wait_until<Throws>(detail::deadline_after(time));
  }

  /// Skips the job if it has not started, and otherwise asks it to stop; a coroutine ends at its await. It
  /// still finishes only after what it depends on, which is not affected.
  void cancel() const;

  /// A priority above the job's own is lent to it and to what it waits for, as a wait would lend it. Any
  /// other takes that loan back from the job, and becomes its own if it has not started. Never waits.
  void set_priority(Priority priority) const;

  /// Makes the job depend on `other` too, and take on its outcome. Takes a lock that all such calls share.
  Link add_dependency(const JobHandle& other) const;

 private:
  friend detail::HandleAccess;

  template <bool Throws>
  Outcome wait_until(detail::Deadline deadline) const {
    const Outcome outcome = job_ ? detail::wait_for(*job_, deadline) : Outcome::done;
    if (outcome == Outcome::failed) detail::rethrow_if_any(detail::exception_of(detail::fault_of(*job_)));
    return outcome;
  }

  detail::Ref<detail::Completion> job_;
};

namespace detail {

struct HandleAccess {
  static JobHandle adopt(Completion& job) {
    JobHandle handle;
    handle.job_ = Ref<Completion>::adopt(&job);
    return handle;
  }
  static JobHandle share(Completion& job) {
    job.retain();
    return adopt(job);
  }
  static Completion* job_of(const JobHandle& handle) { return handle.job_.get(); }
};

/// A handle, or a future.
template <class T>
concept Dependency = std::convertible_to<T, JobHandle> || requires(T future) {
  { future.handle() } -> std::same_as<JobHandle>;
};

template <class T>
concept DependencyRange = std::ranges::input_range<T> && Dependency<std::ranges::range_reference_t<T>>;

template <Dependency T>
JobHandle handle_of(const T& dependency) {
  if constexpr (std::convertible_to<T, JobHandle>) {
    return dependency;
  } else {
    return dependency.handle();
  }
}

template <class GatherInputs>
JobHandle combine_with(const GatherInputs& gather_inputs) {
  Completion& all = begin_gather();
  gather_inputs([&](const auto& input) { gather_from(all, HandleAccess::job_of(handle_of(input))); });
  close_gather(all);
  return HandleAccess::adopt(all);
}

}  // namespace detail

/// A handle that finishes when all of these handles or futures have, and takes on their outcome. Never waits.
template <detail::Dependency... Handles>
[[nodiscard]] JobHandle combine(const Handles&... handles) {
  return detail::combine_with([&]([[maybe_unused]] const auto& add) { (add(handles), ...); });
}

/// The same, for a range of them.
template <detail::DependencyRange Handles>
[[nodiscard]] JobHandle combine(Handles&& handles) {
  return detail::combine_with([&](const auto& add) {
    for (auto&& handle : handles) add(handle);
  });
}

}  // namespace weft
