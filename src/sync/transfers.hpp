// A WaitQueue as a channel, as in Go: a ring under the queue's lock, and those who wait to push or to pop.
//
// Waiters are all of one kind, since pushers wait only at a full ring and poppers at an empty one. Whoever
// ends a wait also carries out its Transfer, so nobody can overtake, and the waiter never looks at the
// channel again.
#pragma once

#include <cstdint>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "weft/detail/channel_state.hpp"

namespace weft::detail::transfers {

inline std::size_t items_in(const QueueLock& lock) {
  return static_cast<std::size_t>(lock.value / ChannelState::one_item);
}

inline void* slot_at(const ChannelState& channel, std::size_t position) {
  const std::size_t slots = channel.capacity + 1;
  return channel.ring + (position < slots ? position : position - slots) * channel.type.size;
}

inline void put(QueueLock& lock, Transfer& push) {
  const ChannelState& channel = *push.channel;
  channel.type.put(slot_at(channel, channel.head + items_in(lock)), push.item);
  lock.value += ChannelState::one_item;
  push.has_happened = true;
}

// An empty ring starts again at its first slot, so that a large one touches only the memory that it needs.
inline void take(QueueLock& lock, Transfer& pop) {
  ChannelState& channel = *pop.channel;
  channel.type.take(slot_at(channel, channel.head), pop.item);
  lock.value -= ChannelState::one_item;
  channel.head = items_in(lock) == 0 || channel.head == channel.capacity ? 0 : channel.head + 1;
  pop.has_happened = true;
}

/// Says whether the transfer is over, because it has happened or never will.
WEFT_ALWAYS_INLINE bool attempt(QueueLock& lock, Transfer& own) {
  own.items_before = items_in(lock);
  const bool is_closed = (lock.value & ChannelState::closed_bit) != 0;
  Waiter* const first = lock.front();
  auto* const other =
      first != nullptr ? reinterpret_cast<Transfer*>(first->tag) : nullptr;  // NOLINT(*-int-to-ptr)
  if (other != nullptr && other->is_push != own.is_push) {
    put(lock, own.is_push ? own : *other);
    take(lock, own.is_push ? *other : own);
    lock.release(*first);
  } else if (own.is_push && !is_closed && items_in(lock) < own.channel->capacity) {
    put(lock, own);
  } else if (!own.is_push && items_in(lock) != 0) {
    take(lock, own);
  }
  return own.has_happened || is_closed;
}

/// Queues the waiter, unless the transfer is over at once.
inline bool enlist(QueueLock& lock, Waiter& waiter, Transfer& own) {
  if (attempt(lock, own)) return false;
  waiter.tag = reinterpret_cast<std::intptr_t>(&own);
  lock.push_back(waiter);
  return true;
}

inline WaitReason::Kind kind_of(const Transfer& transfer) {
  return transfer.is_push ? WaitReason::Kind::channel_room : WaitReason::Kind::channel_item;
}

/// For one that is over. A pop makes room from when it begins to wait, since an item goes straight to a
/// waiter.
void report(Observer& observer, const Transfer& transfer, bool is_try);

}  // namespace weft::detail::transfers
