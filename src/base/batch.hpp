// A batch of free blocks, as it lies in a shared pool.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>

#include "base/size_class.hpp"
#include "platform/sanitizer.hpp"

namespace weft::detail {

/// The list of a batch's blocks is kept in as few of them as it takes, so unpacking it touches only those.
/// Each of those starts with this, and goes on with the addresses of others. Outside pack() and unpack(), all
/// of a batch is poisoned but for `next_free`.
struct Batch {
  /// `blocks` has the size's batch() entries.
  static Batch& pack(void* const* blocks, SizeClass size) {
    Batch* first = nullptr;
    for (std::size_t end = size.batch(); end != 0;) {
      const std::size_t begin = (end - 1) / per_part(size) * per_part(size);
      platform::unpoison(blocks[begin], size.usable_bytes());
      first = ::new (blocks[begin]) Batch{.next_part = first};
      std::copy(blocks + begin + 1, blocks + end, first->others());
      platform::poison(&first->next_part, size.usable_bytes() - sizeof(void*));
      end = begin;
    }
    return *first;
  }

  void unpack(void** blocks, SizeClass size) {
    Batch* part = this;
    for (std::size_t begin = 0; begin < size.batch(); begin += per_part(size)) {
      const std::size_t count = std::min(per_part(size), size.batch() - begin);
      platform::unpoison(part, size.usable_bytes());
      blocks[begin] = part;
      std::copy_n(part->others(), count - 1, blocks + begin + 1);
      part = part->next_part;
      platform::poison(blocks[begin], size.usable_bytes());
    }
  }

  static std::size_t per_part(SizeClass size) {
    return 1 + (size.usable_bytes() - sizeof(Batch)) / sizeof(void*);
  }
  void** others() { return reinterpret_cast<void**>(this + 1); }

  Batch* next_free = nullptr;  // For the pool.
  Batch* next_part = nullptr;
};

}  // namespace weft::detail
