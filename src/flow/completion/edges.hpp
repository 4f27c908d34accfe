// How a completion is linked to others.
#pragma once

#include <cstdint>
#include <span>

#include "base/function_ref.hpp"
#include "scheduler/job/fiber.hpp"
#include "weft/detail/coroutine_stack.hpp"
#include "weft/handle.hpp"

namespace weft::detail {

/// The `tag` of a waiter in a completion's queue. All but the first are Edges.
enum class Waiting : std::int64_t {
  fiber,  // Or any other plain Waiter.
  coroutine,
  for_outcome,  // A dependent that takes on a failure or cancellation.
  for_order,    // One that only comes later.
  for_start,    // A graph's run that may overlap this one, once this has begun.
  for_first,    // An input of when_any.
};

inline Waiting role_of(const Waiter& waiter) { return static_cast<Waiting>(waiter.tag); }

/// Whether it is an Edge with a `dependent`.
inline bool is_edge(const Waiter& waiter) { return role_of(waiter) >= Waiting::for_outcome; }

inline Completion& job_of(const CoroutineStack& stack) { return static_cast<Completion&>(*stack.group); }

inline bool awaits_object(const CoroutineStack& stack) {
  return stack.step == CoroutineStack::Step::await_object;
}
inline ObjectWait& object_wait_of(const CoroutineStack& stack) {
  return *static_cast<ObjectWait*>(stack.subject);
}

/// The job that cannot go on before this wait is over. Null for a fiber.
inline Completion* job_behind(const Waiter& waiter) {
  if (role_of(waiter) == Waiting::fiber) return nullptr;
  const auto& edge = static_cast<const Edge&>(waiter);
  return is_edge(edge) ? edge.dependent : &job_of(*edge.stack);
}

/// The group of a graph's nodes, which belong to one of its runs at a time.
struct RunParts : JobGroup {
  RunParts() { type = Type::graph; }

  Completion* run = nullptr;
};

struct GroupRun : Completion {
  GroupRun(Destroy destroy, RunParts& its_parts) : Completion(destroy), parts(&its_parts) {
    is_graph_run = true;
  }

  Relaxed<RunParts*> parts;
  Relaxed<bool> has_bound_nodes;  // Some go through a ThreadQueue.

  // These are guarded as `edges` is.
  bool owns_parts = false;     // At other times they may be gone.
  Ref<Completion> overlapped;  // The run before, whose nodes its own may wait for.
};

/// What the completion's code runs as a member of. Only for comparing.
inline const JobGroup* parts_of(const Completion& job) {
  return job.is_graph_run ? +static_cast<const GroupRun&>(job).parts : static_cast<const JobGroup*>(&job);
}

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

/// The same for the waits of a running coroutine job at objects. They do not end while `visit` runs.
void for_each_object_wait(Completion& job, FunctionRef<void(const Edge& edge)> visit);

/// Keeps a completion from starting while its dependencies are added, without an atomic update for each.
class Linker {
 public:
  explicit Linker(Completion& dependent);

  void add(Completion* earlier, Waiting role, const char* resource = nullptr);
  /// For their outcomes.
  void add_all(std::span<const JobHandle> handles);

  /// Says whether it is ready now. Otherwise whoever meets its last dependency releases it.
  [[nodiscard]] bool close();

  /// Far above any real number of edges.
  static constexpr std::uint32_t guard = 1U << 31;

 private:
  void count_edge_from(const Completion& earlier);

  Completion& dependent_;
  std::uint32_t edges_ = 0;
};

/// Passes an outcome on to a dependent that has not started.
void inherit(Completion& dependent, Outcome outcome, const Fault* fault);

/// For an edge that is added before the dependent can be waited for. Otherwise see lend_across().
inline void inherit_needs(Completion& dependent, const Completion& earlier) {
  if (earlier.needs > dependent.needs) dependent.needs = earlier.needs;
}

/// The Job for code that runs as part of `completion`.
inline Job job_for(Completion& completion, Access access) {
  const bool has_id = completion.is_coroutine && completion.started;
  return {&completion.name, &completion.origin,
          &completion,      &completion.cancel_request,
          access,           has_id ? completion.id : std::uint64_t{completion.owner}};
}

/// Sets the `owner` of work that the code on this fiber is starting.
inline void note_owner(const Fiber& self, Completion& work) {
  if (const Job* const job = self.current->job) work.owner = job->coroutine & Completion::id_mask;
}

}  // namespace weft::detail
