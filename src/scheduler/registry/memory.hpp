// The pools, for a caller that already has a slot.
#pragma once

#include <new>
#include <utility>

#include "scheduler/registry/slot.hpp"
#include "weft/detail/memory.hpp"

namespace weft::detail {

template <class T, class... Arguments>
WEFT_ALWAYS_INLINE T& make_in(Slot& own, Arguments&&... arguments) {
  void* const block = own.heap.allocate(own.cache, size_class_of<T>);
  return *::new (block) T{std::forward<Arguments>(arguments)...};
}

/// For what make_in() or make_pooled() has made under the same scheduler.
template <class T>
WEFT_ALWAYS_INLINE void destroy_in(Slot& own, T& object) {
  object.~T();
  own.heap.free(own.cache, &object, size_class_of<T>);
}

}  // namespace weft::detail
