#include "scheduler/registry/memory.hpp"

#include "scheduler/registry/enter_guard.hpp"

namespace weft::detail {
namespace {

WEFT_ALWAYS_INLINE void* allocate_with_guard(SizeClass size) {
  const EnterGuard guard(this_fiber_on_entry());
  if (!guard) [[unlikely]] {
    return Heap::allocate_unpooled(size);
  }
  return guard.slot().heap.allocate(guard.slot().cache, size);
}

WEFT_NOINLINE void* allocate_small_with_guard(std::size_t size) {
  return allocate_with_guard(SizeClass::of_small(size));
}

}  // namespace

WEFT_NOINLINE void* allocate_any(std::size_t size, std::size_t alignment) {
  return allocate_with_guard({size, alignment});
}

WEFT_NOINLINE void deallocate_any(void* block, std::size_t size, std::size_t alignment) noexcept {
  const EnterGuard guard(this_fiber_on_entry());
  const SizeClass size_class(size, alignment);
  Heap* const owner = size_class.owner_of(block);
  if (guard && owner == &guard.slot().heap) [[likely]] {
    owner->free(guard.slot().cache, block, size_class);
  } else if (owner != nullptr) {
    owner->free_orphan(block, size_class);
  } else {
    Heap::free_unpooled(block, size_class);
  }
}

// These two make no call in the common case, and so save no registers.
WEFT_NOINLINE void* allocate_small(std::size_t size) {
  Slot* const slot = entered_slot_on_entry();
  void* const block = slot != nullptr ? slot->cache.try_take(SizeClass::of_small(size)) : nullptr;
  return block != nullptr ? block : allocate_small_with_guard(size);
}

WEFT_NOINLINE void deallocate_small(void* block, std::size_t size) noexcept {
  Slot* const slot = entered_slot_on_entry();
  const SizeClass size_class = SizeClass::of_small(size);
  if (slot == nullptr || size_class.owner_of(block) != &slot->heap ||
      !slot->cache.try_put(block, size_class)) {
    deallocate_any(block, size, 1);
  }
}

}  // namespace weft::detail
