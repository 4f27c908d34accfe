// How a completion starts and finishes.
#pragma once

#include <optional>

#include "base/chain.hpp"
#include "flow/completion/edges.hpp"

namespace weft::detail {

/// Finishes completions and releases their dependents, in constant stack however long the chain.
class Releaser {
 public:
  /// If the caller is the `run` of work in some priority, one job of that priority is kept back for it to
  /// return.
  explicit Releaser(Fiber& self, std::optional<Priority> priority = {}) : self_(self), priority_(priority) {}

  /// Drops the completion's own reference.
  Work* finish(Completion& completion, const JobResult& result, bool ran);

  /// For a completion whose last dependency has been met.
  Work* release(Completion& ready);

  /// Meets the edges of the dependents that wait only for `begun` to start.
  void release_on_start(Completion& begun);

  /// Ends the waits of `waiters` as if what they wait for had been cancelled.
  void abandon(Chain<Waiter> waiters);

 private:
  void publish(Completion& completion, const JobResult& result, bool ran);
  WEFT_ALWAYS_INLINE void notify(Chain<Waiter> waiters, Outcome outcome, const Fault* fault);
  void dispatch(Completion& ready);
  Work* finish_gathers();

  Fiber& self_;
  const std::optional<Priority> priority_;
  Chain<Work> gathers_;
  Work* kept_ = nullptr;
};

/// Takes what its `fault` and `cut_short` say so far.
WEFT_ALWAYS_INLINE JobResult result_kept_in(Completion& completion) {
  if (FaultRef fault = take_fault(completion.fault)) return {Outcome::failed, std::move(fault)};
  return {completion.cut_short ? Outcome::cancelled : Outcome::done};
}

/// For a completion that is about to start: `done` if it may, or else how it ends.
JobResult result_before_start(Completion& completion);

/// Runs the completion's body as a job, unless `result` is against that, and updates `result`. Gives what
/// the body returns.
Completion* call_body(Fiber& self, Completion& completion, JobResult& result);

}  // namespace weft::detail
