// The replacement of operator new and delete, and the proof that it counts.
#include "memory/heap.hpp"

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <new>

// NOLINTBEGIN(*-no-malloc, *-owning-memory, *-pointer-arithmetic, *-inconsistent-declaration-parameter-name)
namespace weft::test::heap_test {

/// Aligns by hand, as Windows has no aligned_alloc. malloc's own pointer is kept just before the block.
WEFT_NOINLINE void* allocate(std::size_t size, std::align_val_t alignment = std::align_val_t{16}) {
  ++heap_allocations;
  std::size_t space = size + static_cast<std::size_t>(alignment);
  void* const raw = std::malloc(sizeof(void*) + space);
  if (raw == nullptr) {
    std::abort();
  }
  void* block = static_cast<std::byte*>(raw) + sizeof(void*);
  std::align(static_cast<std::size_t>(alignment), size, block, space);
  std::memcpy(static_cast<std::byte*>(block) - sizeof(void*), static_cast<const void*>(&raw), sizeof(void*));
  return block;
}

WEFT_NOINLINE void release(void* block) {
  if (block != nullptr) {
    void* raw = nullptr;
    std::memcpy(static_cast<void*>(&raw), static_cast<std::byte*>(block) - sizeof(void*), sizeof(void*));
    std::free(raw);
  }
}

TEST(Heap, CountsPlainAndAlignedAllocations) {
  std::pmr::memory_resource* const heap = std::pmr::new_delete_resource();
  for (const std::size_t alignment : {8U, 256U}) {
    EXPECT_EQ(allocations_in([&] { heap->deallocate(heap->allocate(100, alignment), 100, alignment); }), 1U);
  }
}

}  // namespace weft::test::heap_test

// The array forms call these, or under a sanitizer are both its own. std::stable_sort pairs the nothrow
// form with a plain delete, so that one is replaced too.
namespace heap = weft::test::heap_test;
void* operator new(std::size_t size) { return heap::allocate(size); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return heap::allocate(size); }
void* operator new(std::size_t size, std::align_val_t alignment) { return heap::allocate(size, alignment); }
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  return heap::allocate(size, alignment);
}
void operator delete(void* block) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { heap::release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { heap::release(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  heap::release(block);
}
// NOLINTEND(*-no-malloc, *-owning-memory, *-pointer-arithmetic, *-inconsistent-declaration-parameter-name)
