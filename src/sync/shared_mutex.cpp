// The queue's value is the writer as a Holder, or minus the number of readers. A waiter's tag is the Holder
// of a writer, or `reader`; or `barger`, for one that is only to be woken (see retreat.hpp).
#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait/wait.hpp"
#include "sync/lock_misuse.hpp"
#include "sync/ownership.hpp"
#include "sync/retreat.hpp"
#include "weft/mutex.hpp"

namespace weft {
namespace detail {
namespace {

constexpr std::int64_t reader = -1;
constexpr std::int64_t barger = 0;

bool can_enter(std::int64_t value, std::int64_t who) { return who == reader ? value <= 0 : value == 0; }

// A tag is also what its waiter adds to the value. The lock is free with waiters queued only while a barger
// is on its way.
bool try_enter(WaitQueue& queue, std::int64_t who) {
  return try_change(queue, [who](std::int64_t value, bool anyone_waits) {
    return value == 0 || (!anyone_waits && can_enter(value, who)) ? std::optional(value + who) : std::nullopt;
  });
}

void admit_waiters(QueueLock& lock) {
  while (lock.front() != nullptr && can_enter(lock.value, lock.front()->tag)) {
    const std::int64_t who = lock.front()->tag;
    if (lock.release(*lock.front())) lock.value += who;
    if (who == barger) return;
  }
}

Permits permits_of(const WaitQueue& queue, const char* name, std::int64_t who) {
  return {.kind = WaitReason::Kind::shared_mutex, .lock = &queue, .name = name, .is_shared = who == reader};
}

bool report_entry(const WaitQueue& queue, const char* name, std::int64_t who, bool has_entered) {
  if (has_entered)
    tell_observer([&](Observer& observer) { observer.acquired(permits_of(queue, name, who)); });
  return has_entered;
}

bool wait_to_enter(WaitQueue& queue, const char* name, std::int64_t who, Deadline deadline) {
  checkpoint({"locks shared mutex", name});
  Fiber& self = this_fiber();
  unsigned barges = retreat::times_to_barge(self, queue, deadline);
  if (try_enter(queue, who)) return true;

  const WaitReason reason{WaitReason::Kind::shared_mutex, &queue, name};
  if (queue.value() == ownership::holder_for(self.current.get())) abort_locked_twice(self, reason);

  for (; barges != 0; --barges) {
    wait(self, reason, [&](Waiter& waiter) {
      QueueLock lock(queue);
      waiter.tag = barger;
      if (lock.value != 0) lock.push_back(waiter);
      return lock.value != 0;
    });
    QueueLock lock(queue);
    if (!can_enter(lock.value, who)) continue;
    lock.value += who;
    admit_waiters(lock);
    return true;
  }

  const bool entered = wait_until(self, reason, queue, deadline, [&queue, who](Waiter& waiter) {
    QueueLock lock(queue);
    if (lock.value == 0 || (lock.front() == nullptr && can_enter(lock.value, who))) {
      lock.value += who;
      return false;
    }
    waiter.tag = who;
    lock.push_back(waiter);
    return true;
  });
  if (!entered) {
    QueueLock lock(queue);
    admit_waiters(lock);  // Readers that this writer was holding back.
  }
  return entered;
}

bool enter(WaitQueue& queue, const char* name, std::int64_t who, Deadline deadline) {
  return report_entry(queue, name, who, wait_to_enter(queue, name, who, deadline));
}

bool enter_if_free(WaitQueue& queue, const char* name, std::int64_t who) {
  checkpoint({"tries shared mutex", name});
  return report_entry(queue, name, who, retreat::note_try(this_fiber(), queue, try_enter(queue, who)));
}

bool try_leave(WaitQueue& queue, std::int64_t who) {
  QueueLock lock(queue);
  if (who == reader ? lock.value >= 0 : lock.value != who) return false;
  lock.value -= who;
  admit_waiters(lock);
  return true;
}

void leave(WaitQueue& queue, const char* name, std::int64_t who) {
  const Checkpoints checkpoints({"unlocks shared mutex", name});
  Fiber& self = this_fiber();
  retreat::note_unlock(self);
  tell_observer([&](Observer& observer) { observer.releases(permits_of(queue, name, who)); });
  if (!try_leave(queue, who)) abort_not_held(self, {WaitReason::Kind::shared_mutex, &queue, name});
}

std::int64_t writer() { return ownership::holder_for(this_fiber().current.get()); }

}  // namespace
}  // namespace detail

bool SharedMutex::lock_until(detail::Deadline deadline) {
  return detail::enter(queue_, name_, detail::writer(), deadline);
}

bool SharedMutex::lock_shared_until(detail::Deadline deadline) {
  return detail::enter(queue_, name_, detail::reader, deadline);
}

bool SharedMutex::try_lock() { return detail::enter_if_free(queue_, name_, detail::writer()); }

bool SharedMutex::try_lock_shared() { return detail::enter_if_free(queue_, name_, detail::reader); }

void SharedMutex::unlock() { detail::leave(queue_, name_, detail::writer()); }

void SharedMutex::unlock_shared() { detail::leave(queue_, name_, detail::reader); }

}  // namespace weft
