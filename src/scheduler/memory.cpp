#include "scheduler/memory.hpp"

#include "scheduler/lease.hpp"

namespace weft::detail {

WEFT_NOINLINE void* allocate(std::size_t size, std::size_t alignment) {
  const Lease lease(this_fiber_on_entry());
  const SizeClass size_class(size, alignment);
  if (!lease) [[unlikely]] {
    return Heap::allocate_unpooled(size_class);
  }
  return lease.slot().heap.allocate(lease.slot().cache, size_class);
}

WEFT_NOINLINE void deallocate(void* block, std::size_t size, std::size_t alignment) noexcept {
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

}  // namespace weft::detail
