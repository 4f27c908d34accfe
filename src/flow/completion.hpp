// How a completion is linked to others, started and finished.
#pragma once

#include <cstdint>
#include <optional>

#include "base/function_ref.hpp"
#include "base/inbox.hpp"
#include "scheduler/fiber.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// The `tag` of a waiter in a completion's queue. All but the first are Edges.
enum class Waiting : std::int64_t {
  fiber,  // Or any other plain Waiter.
  coroutine,
  for_outcome,  // A dependent that takes on a failure or cancellation.
  for_order,    // One that only comes later.
  for_first,    // An input of when_any.
};

inline Waiting role_of(const Waiter& waiter) { return static_cast<Waiting>(waiter.tag); }

/// Whether it is an Edge with a `dependent`.
inline bool is_edge(const Waiter& waiter) { return role_of(waiter) >= Waiting::for_outcome; }

/// Queues the waiter, unless the completion has finished.
bool enlist(Completion& completion, Waiter& waiter, Waiting role);

/// Makes `dependent` wait for `earlier`, using `edge` or else a new one. If `earlier` has finished, it only
/// passes on its outcome, and says false. The caller has already counted the edge as unmet.
bool link(Completion& earlier, Completion& dependent, Waiting role, Edge* edge,
          const char* resource = nullptr);

/// Adds an edge to the `edges` of its dependent, and takes one out of those of `job`.
void attach_edge(Edge& edge, Completion& earlier, Completion& dependent);
void detach_edge(Edge& edge, Completion& job);

/// Frees it, unless it is the job's `first_edge`.
void free_edge(Edge& edge, const Completion& job);

/// Shows `visit` the unfinished completions that `completion` waits for, until it returns false: its
/// dependencies, the future that it has returned, or what its coroutines await. One may come more than once.
/// `visit` runs under the completion's lock, so it should only take references, for use afterwards.
void for_each_predecessor(Completion& completion, FunctionRef<bool(Completion& earlier)> visit);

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

/// The Job for code that runs as part of `completion`.
inline Job job_for(Completion& completion, Access access) {
  return {completion.name, completion.group, &completion.cancel_request, access};
}

/// Sets the `owner` of work that the code on this fiber is starting.
void note_owner(const Fiber& self, Completion& work);

/// Waits without looking at the outcome. False if the deadline came first.
bool await(Completion& completion, Deadline deadline);

/// The values of a completion's `cancel_request`.
enum class Cancel : std::int64_t {
  job = 1,
  with_own_work,  // By its owner, and so also a future of the same owner that it has yet to return.
};

/// As JobHandle::cancel().
void cancel(Completion& completion, Cancel how = Cancel::job);

/// For an input of when_any that has finished, or that shutdown has given up on. Says whether that made it
/// ready.
bool offer_as_first(Edge& edge, bool is_abandoned = false);

/// As for_each_predecessor(), for the inputs of a when_any that have the same owner, even once it has
/// finished. For any other completion there are none.
void for_each_own_rival(Completion& completion, FunctionRef<bool(Completion& input)> visit);

}  // namespace weft::detail
