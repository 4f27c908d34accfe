// The sizes that pooled blocks come in.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "weft/detail/memory.hpp"

namespace weft::detail {

class Heap;

/// The shape of the block that serves a request. Every block ends in a pointer to the heap that made it, so
/// that it can be freed under another scheduler, or under none.
class SizeClass {
 public:
  static constexpr std::size_t step = 32;  // Up to `largest_stepped`; powers of two from there.
  static constexpr std::size_t largest_stepped = 1024;
  static constexpr std::size_t largest_cached = 4096;
  static constexpr std::size_t largest_pooled = 1024 * 1024;
  static constexpr std::size_t slab_alignment = 64;
  static constexpr unsigned largest_batch = 32;

  static constexpr std::size_t index_of(std::size_t bytes) {
    if (bytes <= largest_stepped) return bytes / step - 1;
    return largest_stepped / step - 1 + static_cast<std::size_t>(std::countr_zero(bytes / largest_stepped));
  }

  constexpr SizeClass(std::size_t size, std::size_t alignment) : alignment_(std::max(alignment, step)) {
    bytes_ = (size + sizeof(void*) + alignment_ - 1) & ~(alignment_ - 1);
    if (bytes_ > largest_stepped && bytes_ < largest_pooled) bytes_ = std::bit_ceil(bytes_);
    index_ = index_of(bytes_);
    batch_ = bytes_ <= largest_stepped ? largest_batch : bytes_ <= largest_cached ? 4 : 1;
  }

  /// The same with no branch, for a size that is known to be in the stepped classes.
  static constexpr SizeClass of_small(std::size_t size) {
    SizeClass result(0, 1);
    result.index_ = (size + sizeof(void*) - 1) / step;
    result.bytes_ = (result.index_ + 1) * step;
    return result;
  }

  /// The class with this index().
  static constexpr SizeClass at(std::size_t index) {
    constexpr std::size_t stepped = largest_stepped / step;
    const std::size_t bytes = index < stepped ? (index + 1) * step : largest_stepped << (index + 1 - stepped);
    return {bytes - sizeof(void*), 1};
  }

  constexpr std::size_t bytes() const { return bytes_; }
  constexpr std::size_t usable_bytes() const { return bytes_ - sizeof(void*); }
  constexpr std::size_t alignment() const { return alignment_; }
  constexpr std::size_t index() const { return index_; }

  constexpr bool is_cached() const { return bytes_ <= largest_cached && alignment_ <= slab_alignment; }
  constexpr bool is_pooled() const { return bytes_ <= largest_pooled && alignment_ <= slab_alignment; }

  /// How many blocks move between a thread's cache and the shared pool at once.
  constexpr unsigned batch() const { return batch_; }

  Heap*& owner_of(void* block) const {
    return *reinterpret_cast<Heap**>(static_cast<std::byte*>(block) + usable_bytes());
  }

 private:
  std::size_t alignment_;
  std::size_t bytes_ = 0;
  std::size_t index_ = 0;
  unsigned batch_ = 1;
};

/// Of the block that make_pooled() takes.
template <class T>
inline constexpr SizeClass size_class_of{is_small(sizeof(T), alignof(T)) ? padded(sizeof(T)) : sizeof(T),
                                         alignof(T)};

}  // namespace weft::detail
