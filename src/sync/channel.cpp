#include <cstddef>
#include <new>
#include <string>

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wait/wait.hpp"
#include "sync/transfers.hpp"

namespace weft::detail {
namespace {

std::byte* allocate_ring(const ItemType& type, std::size_t capacity, const char* name) {
  constexpr std::size_t most_bytes = std::size_t{1} << 46;
  void* const ring = capacity < most_bytes / type.size
                         ? ::operator new((capacity + 1) * type.size, std::align_val_t{type.alignment}, std::nothrow)
                         : nullptr;
  if (ring != nullptr) return static_cast<std::byte*>(ring);
  abort_with(Misuse::out_of_memory, {named("channel", name), " cannot get room for ", std::to_string(capacity),
                                     " items of ", std::to_string(type.size), " bytes. Lower its capacity."});
}

bool try_once(Transfer& transfer) {
  QueueLock lock(transfer.channel->queue);
  return transfers::attempt(lock, transfer);
}

}  // namespace

ChannelState::ChannelState(const ItemType& of_type, std::size_t most_items, const char* its_name)
    : ring(allocate_ring(of_type, most_items, its_name)), capacity(most_items), type(of_type), name(its_name) {}

ChannelState::~ChannelState() {
  close();
  for (std::size_t item = 0; item < size(); ++item) type.take(transfers::slot_at(*this, head + item), nullptr);
  ::operator delete(ring, std::align_val_t{type.alignment});
}

bool ChannelState::transfer(void* item, bool is_push, bool waits) {
  const Checkpoints checkpoints({is_push ? "pushes to channel" : "pops from channel", name});
  Transfer own{this, item, is_push};
  if (!try_once(own) && waits) {
    wait(this_fiber(), {transfers::kind_of(own), &queue, name}, [&](Waiter& waiter) {
      QueueLock lock(queue);
      return transfers::enlist(lock, waiter, own);
    });
  }
  return own.has_happened;
}

void ChannelState::close() {
  const Checkpoints checkpoints({"closes channel", name});
  QueueLock lock(queue);
  lock.value |= closed_bit;
  lock.release_all();
}

}  // namespace weft::detail
