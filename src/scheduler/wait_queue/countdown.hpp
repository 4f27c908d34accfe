// A WaitQueue as a count, whose waiters each have a target. A jobs::Counter is one.
#pragma once

#include <cstdint>
#include <optional>

#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail::countdown {

// The value is twice the count, plus 1 if somebody waits for a target above zero. Without such a waiter, only
// the change that reaches zero needs the lock. The list is sorted, highest target first.

inline constexpr std::int64_t max_count = std::int64_t{1} << 59;

constexpr std::int64_t value_for(std::int64_t count) { return count * 2; }
constexpr std::int64_t count_in(std::int64_t value) { return value >> 1; }

inline std::int64_t count_of(const WaitQueue& queue) { return count_in(queue.value()); }

inline void store_count(QueueLock& lock, std::int64_t count) {
  lock.value = value_for(count) + (lock.front() != nullptr && lock.front()->tag > 0 ? 1 : 0);
}

/// Adds `amount`, and releases whoever that satisfies. False, with nothing done, if the count would leave the
/// range from `lowest` to `max_count`. The queue may be gone by the time this returns.
inline bool add(WaitQueue& queue, std::int64_t amount, std::int64_t lowest = -max_count) {
  const auto is_allowed = [&](std::int64_t count) { return count >= lowest && count <= max_count; };
  const auto unless_it_releases = [&](std::int64_t value, bool anyone_waits) -> std::optional<std::int64_t> {
    const std::int64_t count = count_in(value) + amount;
    if (!is_allowed(count) || (anyone_waits && (count <= 0 || (value & 1) != 0))) return {};
    return value + value_for(amount);
  };
  if (try_change(queue, unless_it_releases)) return true;

  QueueLock lock(queue);
  const std::int64_t count = count_in(lock.value) + amount;
  if (!is_allowed(count)) return false;
  while (lock.front() != nullptr && count <= lock.front()->tag) lock.release(*lock.front());
  store_count(lock, count);
  return true;
}

/// Queues the waiter, unless the count is already at or below `target`, which is not negative.
inline bool enlist(QueueLock& lock, Waiter& waiter, std::int64_t target) {
  const std::int64_t count = count_in(lock.value);
  if (count <= target) return false;

  waiter.tag = target;
  Waiter* successor = nullptr;
  if (lock.back() != nullptr && lock.back()->tag < target) {
    for (successor = lock.front(); successor->tag > target;) successor = lock.after(*successor);
  }
  lock.insert(waiter, successor);
  store_count(lock, count);
  return true;
}

inline bool enlist(WaitQueue& queue, Waiter& waiter, std::int64_t target = 0) {
  QueueLock lock(queue);
  return enlist(lock, waiter, target);
}

}  // namespace weft::detail::countdown
