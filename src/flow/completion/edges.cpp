#include "flow/completion/edges.hpp"

#include <atomic>
#include <utility>

#include "flow/completion/linked_list.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/registry/memory.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail {
namespace {

void pass_outcome_on(const Completion& earlier, Completion& dependent, Waiting role) {
  if (role == Waiting::for_outcome) inherit(dependent, earlier.outcome(), fault_of(earlier));
}

// Says whether an edge is needed.
bool begin_link(Completion& earlier, Completion& dependent, Waiting role, const char* resource) {
  // An observer works out the order on a resource from the declarations.
  if (resource == nullptr && role != Waiting::for_start)
    tell_observer([&](Observer& observer) { observer.depends(&earlier, &dependent); });
  if (earlier.outcome() == Outcome::pending) return true;
  pass_outcome_on(earlier, dependent, role);
  return false;
}

// For an attached edge. False if it was too late, and is gone.
bool finish_link(Edge& edge, Waiting role) {
  Completion& earlier = *edge.earlier;
  Completion& dependent = *edge.dependent;
  if (enlist(earlier, edge, role)) return true;
  detach_edge(edge, dependent);
  free_edge(edge, dependent);
  pass_outcome_on(earlier, dependent, role);
  return false;
}

}  // namespace

void inherit(Completion& dependent, Outcome outcome, const Fault* fault) {
  if (outcome == Outcome::done || dependent.always) return;
  if (outcome != Outcome::failed) {
    dependent.cut_short = true;
  } else {
    keep_first_fault(dependent.fault, FaultRef::share(const_cast<Fault*>(fault)));
  }
}

const Fault* fault_of(const Completion& completion) {
  return completion.outcome() == Outcome::failed ? static_cast<const Fault*>(completion.fault.load())
                                                 : nullptr;
}

bool enlist(Completion& completion, Waiter& waiter, Waiting role) {
  if (completion.outcome() != Outcome::pending) return false;
  QueueLock lock(completion.state);
  if (lock.value != 0) return false;
  waiter.tag = static_cast<std::int64_t>(role);
  lock.push_back(waiter);
  return true;
}

void attach_edge(Edge& edge, Completion& earlier, Completion& dependent) {
  edge.dependent = &dependent;
  edge.earlier = &earlier;
  const QueueLock lock(dependent.cancel_request);
  linked_list::push_front(dependent.edges, edge);
}

void detach_edge(Edge& edge, Completion& job) {
  const QueueLock lock(job.cancel_request, 0);
  linked_list::remove(edge);
}

// A job's edges do not outlive the scheduler, which saves the cache miss of asking one for its heap.
WEFT_NOINLINE void free_edge(Edge& edge, const Completion& job) {
  if (&edge == &job.first_edge) return;
  Slot* const own = job.kind == Completion::Kind::job ? entered_slot_on_entry() : nullptr;
  own != nullptr ? destroy_in(*own, edge) : destroy_pooled(edge);
}

// An edge needs no reference: it is detached before its `earlier` drops the one that it has to itself.
void for_each_predecessor(Completion& completion, FunctionRef<bool(Completion& earlier)> visit) {
  const QueueLock lock(completion.cancel_request);
  for (const Edge* edge = completion.edges; edge != nullptr; edge = edge->links.next) {
    Completion* const earlier = edge->earlier;
    if (earlier != nullptr && earlier->outcome() == Outcome::pending && !visit(*earlier)) return;
  }
}

void for_each_object_wait(Completion& job, FunctionRef<void(const Edge& edge)> visit) {
  if (!job.is_coroutine || !job.started) return;
  const QueueLock lock(job.cancel_request);
  for (const Edge* edge = job.edges; edge != nullptr; edge = edge->links.next) {
    if (edge->earlier == nullptr && awaits_object(*edge->stack)) visit(*edge);
  }
}

bool link(Completion& earlier, Completion& dependent, Waiting role, Edge* edge, const char* resource) {
  if (!begin_link(earlier, dependent, role, resource)) return false;
  if (edge == nullptr) edge = &make_pooled<Edge>();
  attach_edge(*edge, earlier, dependent);
  return finish_link(*edge, role);
}

// Relaxed, here and in close(): no other thread sees the count before an edge's queue has published it.
Linker::Linker(Completion& dependent) : dependent_(dependent) {
  dependent.unmet.store(guard, std::memory_order_relaxed);
}

void Linker::add(Completion* earlier, Waiting role, const char* resource) {
  if (earlier != nullptr &&
      link(*earlier, dependent_, role, edges_ == 0 ? &dependent_.make_first_edge() : nullptr, resource))
    count_edge_from(*earlier);
}

// All the edges are written before the first atomic update, so that their cache misses overlap.
void Linker::add_all(std::span<const JobHandle> handles) {
  Chain<Waiter> made;
  for (const JobHandle& handle : handles) {
    Completion* const earlier = HandleAccess::job_of(handle);
    if (earlier == nullptr || !begin_link(*earlier, dependent_, Waiting::for_outcome, nullptr)) continue;
    Edge& edge = edges_ == 0 && made.first == nullptr ? dependent_.make_first_edge() : make_pooled<Edge>();
    edge.dependent = &dependent_;
    edge.earlier = earlier;
    made.push_back(edge);
  }
  if (made.first == nullptr) return;
  {
    const QueueLock lock(dependent_.cancel_request);
    for (Waiter* edge = made.first; edge != nullptr; edge = edge->next)
      linked_list::push_front(dependent_.edges, static_cast<Edge&>(*edge));
  }
  while (auto* const edge = static_cast<Edge*>(made.pop_front())) {
    const Completion& earlier = *edge->earlier;
    if (finish_link(*edge, Waiting::for_outcome)) count_edge_from(earlier);
  }
}

void Linker::count_edge_from(const Completion& earlier) {
  ++edges_;
  if (!dependent_.started) inherit_needs(dependent_, earlier);
}

bool Linker::close() {
  if (edges_ != 0) return dependent_.unmet.fetch_sub(guard - edges_) == guard - edges_;
  dependent_.unmet.store(0, std::memory_order_relaxed);
  return true;
}

}  // namespace weft::detail
