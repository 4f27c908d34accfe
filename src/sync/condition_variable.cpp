#include "weft/condition_variable.hpp"

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait/wait.hpp"
#include "sync/lock_misuse.hpp"
#include "sync/ownership.hpp"

namespace weft {

void ConditionVariable::notify_one() {
  const detail::Checkpoints checkpoints({"notifies condition variable", name_});
  detail::QueueLock waiters(queue_);
  if (waiters.release_one() == nullptr) ++waiters.value;  // For a waiter that is reading its clock.
}

void ConditionVariable::notify_all() {
  const detail::Checkpoints checkpoints({"notifies condition variable", name_});
  detail::QueueLock waiters(queue_);
  waiters.release_all();
  ++waiters.value;
}

std::cv_status ConditionVariable::await(std::unique_lock<Mutex>& lock, detail::Deadline deadline) {
  using namespace detail;
  checkpoint();
  Fiber& self = this_fiber();
  const WaitReason reason{WaitReason::Kind::condition, &queue_, name_};
  if (!lock.owns_lock() || ownership::context_of(lock.mutex()->queue_.value()) != self.current.get()) {
    abort_with(Misuse::lock_misuse, {describe(self.current->job), " waits for ", describe(reason),
                                     " without holding the mutex. Lock it first."});
  }

  Mutex& mutex = *lock.mutex();
  self.current->note_unlock();
  tell_observer(
      [&](Observer& observer) { observer.releases({WaitReason::Kind::mutex, &mutex.queue_, mutex.name_}); });
  // The mutex is given up under the queue's lock. So a notifier that has had the mutex finds the waiter, and
  // no notifier can send the waiter back for the mutex while it still holds it.
  const bool notified = detail::wait_until(self, reason, queue_, deadline, [&](Waiter& waiter) {
    QueueLock waiters(queue_);
    waiters.push_back(waiter);
    waiters.also_wake(ownership::give_up_quietly(mutex.queue_));
    return true;
  });
  mutex.lock();
  return notified ? std::cv_status::no_timeout : std::cv_status::timeout;
}

}  // namespace weft
