// Memory from the scheduler's pools.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "weft/detail/compiler.hpp"

namespace weft::detail {

/// Never fails. Any thread may free the block, also once the scheduler has gone. With no scheduler the block
/// comes from `operator new`.
WEFT_API void* allocate(std::size_t size, std::size_t alignment);
WEFT_API void deallocate(void* block, std::size_t size, std::size_t alignment) noexcept;

/// Frees a block unless its object gets constructed.
template <class T>
struct Unconstructed {
  void* block = allocate(sizeof(T), alignof(T));

  ~Unconstructed() {
    if (block != nullptr) deallocate(block, sizeof(T), alignof(T));
  }
};

template <class T, class... Arguments>
T& make_pooled(Arguments&&... arguments) {
  Unconstructed<T> memory;
  T* const object = ::new (memory.block) T(std::forward<Arguments>(arguments)...);
  memory.block = nullptr;
  return *object;
}

template <class T>
void destroy_pooled(T& object) {
  object.~T();
  deallocate(&object, sizeof(T), alignof(T));
}

/// The same, in the shape of a destroy callback that is given the object's base.
template <class T, class Base>
void destroy_pooled_as(Base& object) {
  destroy_pooled(static_cast<T&>(object));
}

/// For standard containers.
template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class Other>
  PoolAllocator(const PoolAllocator<Other>&) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T), alignof(T))); }
  void deallocate(T* block, std::size_t count) { detail::deallocate(block, count * sizeof(T), alignof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)

  bool operator==(const PoolAllocator&) const = default;
};

}  // namespace weft::detail
