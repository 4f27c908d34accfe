#include <cstddef>
#include <new>
#include <string>

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wait/interruption.hpp"
#include "scheduler/wait/wait.hpp"
#include "sync/transfers.hpp"

namespace weft::detail {
namespace {

std::byte* allocate_ring(const ItemType& type, std::size_t capacity, const char* name) {
  constexpr std::size_t most_bytes = std::size_t{1} << 46;
  void* const ring =
      capacity < most_bytes / type.size
          ? ::operator new((capacity + 1) * type.size, std::align_val_t{type.alignment}, std::nothrow)
          : nullptr;
  if (ring != nullptr) return static_cast<std::byte*>(ring);
  abort_with(Misuse::out_of_memory,
             {named("channel", name), " cannot get room for ", std::to_string(capacity), " items of ",
              std::to_string(type.size), " bytes. Lower its capacity."});
}

bool try_once(Transfer& transfer) {
  QueueLock lock(transfer.channel->queue, 0);  // The other end has the line, so ask for it only once.
  return transfers::attempt(lock, transfer);
}

WEFT_NOINLINE void wait_for_transfer(Transfer& own) {
  Fiber& self = this_fiber();
  Job* const job = self.current->job;
  WaitQueue& queue = own.channel->queue;
  const Interruptible interruptible(self);
  wait(self, {transfers::kind_of(own), &queue, own.name}, [&](Waiter& waiter) {
    QueueLock lock(queue);
    return is_interrupted(job) ? (transfers::attempt(lock, own), false)
                               : transfers::enlist(lock, waiter, own);
  });
  if (!own.has_happened && is_interrupted(job)) job->saw_cancel = true;
}

// These only take the channel's address, since it may be gone.
Permits items_of(const Transfer& transfer) {
  return {WaitReason::Kind::channel_item, &transfer.channel->queue, transfer.name, 1,
          static_cast<std::ptrdiff_t>(transfer.items_before)};
}

Permits room_of(const Transfer& transfer) {
  return {WaitReason::Kind::channel_room, &transfer.channel->head, transfer.name, 1,
          static_cast<std::ptrdiff_t>(transfer.capacity - transfer.items_before)};
}

}  // namespace

void transfers::report(Observer& observer, const Transfer& transfer, bool is_try) {
  if (!transfer.has_happened) {
    if (!is_try) observer.awaited(kind_of(transfer), &transfer.channel->queue);
    return;
  }
  Permits items = items_of(transfer), room = room_of(transfer);
  items.is_try = room.is_try = is_try;
  transfer.is_push ? observer.acquired(room) : observer.releases(room);
  transfer.is_push ? observer.releases(items) : observer.acquired(items);
}

ChannelState::ChannelState(const ItemType& of_type, std::size_t most_items, const char* its_name)
    : ring(allocate_ring(of_type, most_items, its_name)),
      capacity(most_items),
      type(of_type),
      name(its_name) {
  tell_observer([&](Observer& observer) {
    const Transfer none(*this, nullptr, false);
    for (Permits permits : {items_of(none), room_of(none)}) {
      permits.count = permits.free;
      permits.is_new = true;
      observer.releases(permits);
    }
  });
}

ChannelState::~ChannelState() {
  close();
  for (std::size_t item = 0; item < size(); ++item)
    type.take(transfers::slot_at(*this, head + item), nullptr);
  ::operator delete(ring, std::align_val_t{type.alignment});
}

bool ChannelState::transfer(void* item, bool is_push, bool waits) {
  const Checkpoints checkpoints({is_push ? "pushes to channel" : "pops from channel", name});
  Transfer own(*this, item, is_push);
  if (!try_once(own) && waits) wait_for_transfer(own);
  tell_observer([&](Observer& observer) { transfers::report(observer, own, !waits); });
  return own.has_happened;
}

void ChannelState::close() {
  const Checkpoints checkpoints({"closes channel", name});
  report_signal(WaitReason::Kind::channel_item, &queue);
  QueueLock lock(queue);
  lock.value |= closed_bit;
  lock.release_all();
}

}  // namespace weft::detail
