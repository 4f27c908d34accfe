// Memory from the scheduler's pools.
#pragma once

#include <bit>
#include <cstddef>
#include <new>
#include <utility>

#include "weft/detail/compiler.hpp"

namespace weft::detail {

WEFT_API void* allocate_any(std::size_t size, std::size_t alignment);
WEFT_API void deallocate_any(void* block, std::size_t size, std::size_t alignment) noexcept;

/// Quicker, for a block that is_small().
WEFT_API void* allocate_small(std::size_t size);
WEFT_API void deallocate_small(void* block, std::size_t size) noexcept;

constexpr bool is_small(std::size_t size, std::size_t alignment) { return size <= 1016 && alignment <= 32; }

/// Makes a larger block, with the pointer at its end, whole cache lines. Other threads use its neighbours.
constexpr std::size_t padded(std::size_t size) {
  return size <= 56 ? size : ((size + sizeof(void*) - 1) | 63U) + 1 - sizeof(void*);
}

/// Never fails. Any thread may free the block, also once the scheduler has gone. With no scheduler the block
/// comes from `operator new`.
inline void* allocate(std::size_t size, std::size_t alignment) {
  return is_small(size, alignment) ? allocate_small(padded(size)) : allocate_any(size, alignment);
}

inline void deallocate(void* block, std::size_t size, std::size_t alignment) noexcept {
  is_small(size, alignment) ? deallocate_small(block, padded(size)) : deallocate_any(block, size, alignment);
}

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

  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(bytes_for(count), alignof(T))); }
  void deallocate(T* block, std::size_t count) { detail::deallocate(block, bytes_for(count), alignof(T)); }

  // A list's length often depends on timing. Keeping to the pools that any growing list has been through
  // means that a rare length does not start a new one in a warm program.
  static std::size_t bytes_for(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
    return count == 1 || !is_small(bytes, 1) ? bytes : std::bit_ceil(bytes + sizeof(void*)) - sizeof(void*);
  }

  bool operator==(const PoolAllocator&) const = default;
};

}  // namespace weft::detail
