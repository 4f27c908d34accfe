// A batch of free blocks, as it lies in a shared pool.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>

#include "base/size_class.hpp"
#include "platform/cpu.hpp"
#include "platform/sanitizer.hpp"

namespace weft::detail {

/// The list of a batch's blocks is kept in the first few of them, as a tree: each holds the addresses of the
/// next that are not listed yet. So unpacking touches few blocks, and fetches those together. Outside pack()
/// and unpack(), all of a batch is poisoned but for `next_free`.
struct Batch {
  /// `blocks` has the size's batch() entries.
  static Batch& pack(void* const* blocks, SizeClass size) {
    platform::poison(blocks[0], size.usable_bytes());
    for_each_part(blocks, size, [&](void** list, std::size_t first, std::size_t count) {
      std::copy_n(blocks + first, count, list);
    });
    platform::unpoison(blocks[0], sizeof(Batch));
    return *::new (blocks[0]) Batch;
  }

  void unpack(void** blocks, SizeClass size) {
    blocks[0] = this;
    platform::poison(this, sizeof(Batch));
    for_each_part(blocks, size, [&](void* const* list, std::size_t first, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) platform::prefetch_to_write(blocks[first + i] = list[i]);
    });
  }

  Batch* next_free = nullptr;  // For the pool.

 private:
  // Calls `visit(list, first, count)` for each block that lists others.
  template <class Visit>
  static void for_each_part(void* const* blocks, SizeClass size, const Visit& visit) {
    const std::size_t per_part = (size.usable_bytes() - sizeof(Batch)) / sizeof(void*);
    for (std::size_t first = 1; first < size.batch(); first += per_part) {
      void* const part = *blocks++;
      platform::unpoison(part, size.usable_bytes());
      visit(static_cast<void**>(part) + 1, first, std::min(per_part, size.batch() - first));
      platform::poison(part, size.usable_bytes());
    }
  }
};

}  // namespace weft::detail
