// How a completion is linked to others, started and finished.
#pragma once

#include <cstdint>
#include <optional>

#include "base/inbox.hpp"
#include "scheduler/fiber.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// The `tag` of a waiter in a completion's queue. All but the first two are Edges.
enum class Waiting : std::int64_t {
  fiber,
  coroutine,
  for_outcome,  // A dependent that takes on a failure or cancellation.
  for_order,    // One that only comes later.
  for_first,    // An input of when_any.
};

inline Waiting role_of(const Waiter& waiter) { return static_cast<Waiting>(waiter.tag); }
inline bool is_edge(const Waiter& waiter) { return role_of(waiter) >= Waiting::for_outcome; }

/// Queues the waiter, unless the completion has finished.
bool enlist(Completion& completion, Waiter& waiter, Waiting role);

/// Makes `dependent` wait for `earlier`, using `edge` or else a new one. If `earlier` has finished, it only
/// passes on its outcome, and says false. The caller has already counted the edge as unmet.
bool link(Completion& earlier, Completion& dependent, Waiting role, Edge* edge,
          const char* resource = nullptr);

/// Keeps a completion from starting while its dependencies are added, without an atomic update for each.
class Linker {
 public:
  explicit Linker(Completion& dependent);

  void add(Completion* earlier, Waiting role, const char* resource = nullptr);

  /// Says whether it is ready now. Otherwise whoever meets its last dependency releases it.
  [[nodiscard]] bool close();

  /// Far above any real number of edges.
  static constexpr std::uint32_t guard = 1U << 31;

 private:
  Completion& dependent_;
  std::uint32_t edges_ = 0;
};

/// Finishes completions and releases their dependents, in constant stack however long the chain.
class Releaser {
 public:
  /// If the caller is the `run` of work in some band, one job of that band is kept back for it to return.
  explicit Releaser(Fiber& self, std::optional<Priority> band = {}) : self_(self), band_(band) {}

  /// Drops the completion's own reference.
  Work* finish(Completion& completion, const Verdict& verdict, bool ran);

  /// For a completion whose last dependency has been met.
  Work* release(Completion& ready);

  /// Ends the waits of `waiters` as if what they wait for had been cancelled.
  void abandon(Chain<Waiter> waiters);

 private:
  void publish(Completion& completion, const Verdict& verdict, bool ran);
  WEFT_ALWAYS_INLINE void notify(Chain<Waiter> waiters, Outcome outcome, const Fault* fault);
  void dispatch(Completion& ready);
  Work* finish_gathers();

  Fiber& self_;
  const std::optional<Priority> band_;
  Chain<Work> gathers_;
  Work* kept_ = nullptr;
};

/// For a completion that is about to start: `done` if it may, or else how it ends.
Verdict verdict_before_start(Completion& completion);

/// Runs the completion's body as a job, unless `verdict` is against that, and updates `verdict`. Gives what
/// the body returns.
Completion* call_body(Fiber& self, Completion& completion, Verdict& verdict);

/// The last step of that, once the body has been called as `job` and has returned `awaited`.
Completion* conclude_body(Completion& completion, Job& job, Completion* awaited, Verdict& verdict);

/// The Job for code that runs as part of `completion`.
inline Job job_for(Completion& completion, Counted* declarations) {
  return {completion.name, completion.group, &completion.cancel_request, {declarations}};
}

/// Waits without looking at the outcome. False if the deadline came first.
bool await(Completion& completion, Deadline deadline);

/// As JobHandle::cancel().
void cancel(Completion& completion);

/// For an input of when_any that has finished, or that shutdown has given up on. Says whether that made it
/// ready.
bool offer_as_first(Edge& edge, bool is_abandoned = false);

}  // namespace weft::detail
