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

/// Kept just before each block.
struct Header {
  void* raw;
  std::size_t size;
};

/// Aligns by hand, as Windows has no aligned_alloc.
WEFT_NOINLINE void* allocate(std::size_t size, std::align_val_t alignment = std::align_val_t{16}) {
  ++heap_allocations;
  heap_bytes += size;
  std::size_t space = size + static_cast<std::size_t>(alignment);
  const Header header{.raw = std::malloc(sizeof(Header) + space), .size = size};
  if (header.raw == nullptr) {
    std::abort();
  }
  void* block = static_cast<std::byte*>(header.raw) + sizeof(Header);
  std::align(static_cast<std::size_t>(alignment), size, block, space);
  std::memcpy(static_cast<std::byte*>(block) - sizeof(Header), &header, sizeof(Header));
  return block;
}

WEFT_NOINLINE void release(void* block) {
  if (block != nullptr) {
    Header header{};
    std::memcpy(&header, static_cast<std::byte*>(block) - sizeof(Header), sizeof(Header));
    heap_bytes -= header.size;
    std::free(header.raw);
  }
}

TEST(Heap, CountsPlainAndAlignedAllocations) {
  std::pmr::memory_resource* const heap = std::pmr::new_delete_resource();
  for (const std::size_t alignment : {8U, 256U}) {
    EXPECT_EQ(allocations_in([&] { heap->deallocate(heap->allocate(100, alignment), 100, alignment); }), 1U);
  }
}

TEST(Heap, CountsTheBytesHeld) {
  std::pmr::memory_resource* const heap = std::pmr::new_delete_resource();
  const std::size_t before = heap_bytes;
  void* const block = heap->allocate(1024);
  const std::size_t held = heap_bytes - before;
  heap->deallocate(block, 1024);
  EXPECT_EQ(heap_bytes, before);
  EXPECT_EQ(held, 1024U);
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
