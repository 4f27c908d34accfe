#include "flow/coroutine/object_waits.hpp"

#include <utility>

#include "flow/completion/lending.hpp"
#include "flow/coroutine/game_clock_state.hpp"
#include "scheduler/wait_queue/permits.hpp"
#include "sync/lock_misuse.hpp"
#include "sync/ownership.hpp"
#include "sync/transfers.hpp"
#include "weft/detail/sync_access.hpp"

namespace weft {
namespace detail {
namespace {

using ObjectKind = ObjectWait::Kind;

GameClockState& clock_of(const ObjectWait& wait) { return *static_cast<GameClockState*>(wait.detail); }

bool enlist_for_time(Edge& edge, const ObjectWait& wait) {
  GameClockState& clock = clock_of(wait);
  if (clock.time >= wait.amount) return false;
  edge.tag = ++clock.delays_begun;
  clock.delays.emplace(GameClockState::Key(wait.amount, edge.tag), &edge);
  return true;
}

bool enlist_locked(QueueLock& lock, Edge& edge, const ObjectWait& wait) {
  const auto unless = [&](bool is_over) { return !is_over && (lock.push_back(edge), true); };
  switch (wait.kind) {
    case ObjectKind::event: return unless(lock.value != 0);
    case ObjectKind::mutex:
      return ownership::enlist(lock, edge,
                               ownership::holder_for(*edge.stack, edge.stack->innermost->place.priority)) !=
             ownership::Enlisted::holds_it;
    case ObjectKind::semaphore: return permits::enlist(lock, edge, wait.amount);
    case ObjectKind::channel: return transfers::enlist(lock, edge, *static_cast<Transfer*>(wait.detail));
    case ObjectKind::game_time: return enlist_for_time(edge, wait);
    case ObjectKind::game_frame: break;
  }
  return unless(lock.value >= wait.amount);
}

void list_released(QueueLock& lock, Chain<Waiter>& woken) {
  for (Chain<Waiter> released = lock.take_released(); released.first != nullptr;)
    woken.push_back(*released.pop_front());
}

}  // namespace

bool enlist_at_object(Edge& edge, Chain<Waiter>& woken) {
  const ObjectWait& wait = object_wait_of(*edge.stack);
  QueueLock lock(*wait.queue);
  const bool waits = enlist_locked(lock, edge, wait);
  list_released(lock, woken);
  return waits;
}

void withdraw_from_object(Edge& edge, Chain<Waiter>& woken) {
  ObjectWait& wait = object_wait_of(*edge.stack);
  QueueLock lock(*wait.queue);
  const bool was_queued = wait.kind == ObjectKind::game_time
                              ? clock_of(wait).delays.erase({wait.amount, edge.tag}) != 0
                              : lock.remove(edge);
  if (!was_queued) return;
  wait.is_granted = false;
  woken.push_back(edge);
  if (wait.kind == ObjectKind::semaphore) permits::hand_out(lock);
  list_released(lock, woken);
}

void require_not_held(const Fiber& self, const CoroutineStack& stack) {
  const ObjectWait& wait = object_wait_of(stack);
  if (wait.kind != ObjectKind::mutex) return;
  const ownership::Holder holder = wait.queue->value();
  // A branch cannot end before it has the mutex, nor its parent go on before it has ended.
  for (const CoroutineStack* outer = &stack; outer != nullptr;
       outer = outer->fork != nullptr ? outer->fork->parent : nullptr) {
    if (ownership::stack_of(holder) == outer) abort_locked_twice(self, reason_for(wait));
  }
}

WaitReason reason_for(const ObjectWait& wait) {
  switch (wait.kind) {
    case ObjectKind::event: return {WaitReason::Kind::event, wait.queue, wait.name};
    case ObjectKind::mutex: return {WaitReason::Kind::mutex, wait.queue, wait.name};
    case ObjectKind::semaphore: return {WaitReason::Kind::semaphore, wait.queue, wait.name};
    case ObjectKind::channel:
      return {transfers::kind_of(*static_cast<Transfer*>(wait.detail)), wait.queue, wait.name};
    default: return {WaitReason::Kind::game_clock, wait.queue, wait.name};
  }
}

void report_grant(Observer& observer, const ObjectWait& wait) {
  if (!wait.is_granted) return;
  const WaitReason reason = reason_for(wait);
  switch (wait.kind) {
    case ObjectKind::mutex: return observer.acquired({reason.kind, wait.queue, wait.name});
    case ObjectKind::semaphore:
      return observer.acquired({reason.kind, wait.queue, wait.name, wait.amount, wait.queue->value()});
    case ObjectKind::channel: return transfers::report(observer, *static_cast<Transfer*>(wait.detail), false);
    default: return observer.awaited(reason.kind, wait.queue);
  }
}

}  // namespace detail

void MutexGuard::unlock() {
  using namespace detail;
  if (mutex_ == nullptr) return;
  Mutex& mutex = *std::exchange(mutex_, nullptr);
  WaitQueue& queue = SyncAccess::queue_of(mutex);
  const char* const name = SyncAccess::name_of(mutex);
  const Checkpoints checkpoints({"unlocks mutex", name});
  tell_observer([&](Observer& observer) { observer.releases({WaitReason::Kind::mutex, &queue, name}); });
  ownership::give_up(queue, ownership::context_of(ownership::holder_for(*holder_, Priority::high)));
  end_loan_for_mutex(this_fiber(), job_of(*holder_));
}

}  // namespace weft
