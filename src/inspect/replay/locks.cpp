#include "inspect/replay/locks.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/hooks/wait_reason.hpp"

namespace weft::detail::profiling {
namespace {

constexpr std::int64_t most_readers = std::int64_t{1} << 32;

Lock new_lock(WaitReason::Kind kind, NameId name) {
  if (kind == WaitReason::Kind::semaphore) return {name, Ending::semaphore, 0};
  if (kind == WaitReason::Kind::channel_item || kind == WaitReason::Kind::channel_room)
    return {name, Ending::channel, 0};
  return {name, Ending::mutex, kind == WaitReason::Kind::shared_mutex ? most_readers : 1};
}

}  // namespace

Locks::State& Locks::state_for(const LogEvent& event, NameId name) {
  const Lock lock = new_lock(static_cast<WaitReason::Kind>(event.kind), name);
  const auto is_same = [&](const Lock& other) {
    return other.name == name && other.kind == lock.kind &&
           (lock.kind != Ending::mutex || other.permits == lock.permits);
  };
  State& state = states_[event.value];
  if (state.lock == none || event.has(LogEvent::is_new) || !is_same(recording_->locks[state.lock])) {
    state = {.lock = static_cast<Index>(recording_->locks.size())};
    recording_->locks.push_back(lock);
  }
  return state;
}

void Locks::use(const LogEvent& event, NameId name, Point user, Nanos previous_event) {
  State& state = state_for(event, name);
  Lock& lock = recording_->locks[state.lock];
  const bool takes = event.type == LogEvent::Type::acquired;
  std::int64_t count = event.has(LogEvent::is_shared) ? 1 : lock.permits;
  if (lock.kind != Ending::mutex) count = static_cast<std::int64_t>(event.more[0]);
  const auto free = static_cast<std::int64_t>(event.more[1]);
  if (event.has(LogEvent::is_new)) {
    lock.permits = count;
    state.is_known = true;
    return;
  }
  if (lock.kind == Ending::channel && !std::exchange(state.is_known, true)) lock.permits = free;
  // The thread counted the free permits some time after its previous event. That count shows what the
  // semaphore began with only if no other use has come since. Code that was running before the recording
  // takes no part in it.
  if (lock.kind == Ending::semaphore && user) {
    lock.permits = std::max(
        lock.permits, (state.last_use <= previous_event ? free : 0) + state.taken + (takes ? count : 0));
  }
  state.last_use = user.time;
  if (!user) return;
  state.taken += takes ? count : -count;
  recording_->lock_uses.push_back({user.unit, user.time, state.lock, takes ? count : -count,
                                   event.has(LogEvent::is_try) || user.is_idle});
}

}  // namespace weft::detail::profiling
