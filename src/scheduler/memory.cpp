#include "scheduler/memory.hpp"

#include "scheduler/lease.hpp"

namespace weft::detail {
namespace {

WEFT_ALWAYS_INLINE void* allocate_with_lease(SizeClass size) {
  const Lease lease(this_fiber_on_entry());
  if (!lease) [[unlikely]] {
    return Heap::allocate_unpooled(size);
  }
  return lease.slot().heap.allocate(lease.slot().cache, size);
}

WEFT_NOINLINE void* allocate_small_with_lease(std::size_t size) {
  return allocate_with_lease(SizeClass::of_small(size));
}

// A short way for a thread that is outside any job. Its blocks were mostly freed on other cores, so it
// fetches them ahead.
WEFT_NOINLINE void* allocate_small_from_thread(std::size_t size) {
  if (Thread* const thread = current_thread) [[likely]] {
    if (const BriefLease lease(*thread); lease) [[likely]] {
      Heap::Cache& cache = thread->slot->cache;
      cache.prefetch_ahead(SizeClass::of_small(size));
      if (void* const block = cache.try_take(SizeClass::of_small(size))) return block;
    }
  }
  return allocate_small_with_lease(size);
}

}  // namespace

WEFT_NOINLINE void* allocate_any(std::size_t size, std::size_t alignment) {
  return allocate_with_lease({size, alignment});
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
  return block != nullptr ? block : allocate_small_from_thread(size);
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
