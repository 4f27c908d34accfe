#include "scheduler/memory.hpp"

#include "scheduler/lease.hpp"

namespace weft::detail {

WEFT_NOINLINE void* allocate_any(std::size_t size, std::size_t alignment) {
  const Lease lease(this_fiber_on_entry());
  const SizeClass size_class(size, alignment);
  if (!lease) [[unlikely]] {
    return Heap::allocate_unpooled(size_class);
  }
  return lease.slot().heap.allocate(lease.slot().cache, size_class);
}

WEFT_NOINLINE void deallocate_any(void* block, std::size_t size, std::size_t alignment) noexcept {
  const Lease lease(this_fiber_on_entry());
  const SizeClass size_class(size, alignment);
  Heap* const owner = size_class.owner_of(block);
  if (lease && owner == &lease.slot().heap) [[likely]] {
    owner->free(lease.slot().cache, block, size_class);
  } else if (owner != nullptr) {
    owner->free_orphan(block, size_class);
  } else {
    Heap::free_unpooled(block, size_class);
  }
}

// These two make no call in the common case, and so save no registers.
WEFT_NOINLINE void* allocate_small(std::size_t size) {
  Slot* const slot = leased_slot_on_entry();
  void* const block = slot != nullptr ? slot->cache.try_take(SizeClass::of_small(size)) : nullptr;
  return block != nullptr ? block : allocate_any(size, 1);
}

WEFT_NOINLINE void deallocate_small(void* block, std::size_t size) noexcept {
  Slot* const slot = leased_slot_on_entry();
  const SizeClass size_class = SizeClass::of_small(size);
  if (slot == nullptr || size_class.owner_of(block) != &slot->heap ||
      !slot->cache.try_put(block, size_class)) {
    deallocate_any(block, size, 1);
  }
}

}  // namespace weft::detail
