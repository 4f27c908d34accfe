// The pools behind job records, counters, coroutine frames and graphs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>

#include "base/block_pool.hpp"
#include "base/size_class.hpp"
#include "base/upstream.hpp"
#include "platform/cpu.hpp"
#include "platform/sanitizer.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {

/// Blocks in a few dozen sizes. Threads trade them with the shared pools in batches, so most calls touch only
/// the caller's Cache. Memory goes back upstream in trim(), and when the heap is closed and its last block
/// has been freed.
class Heap {
 public:
  /// One thread's blocks: up to two batches of each size, so that work at a batch's edge stays local. They
  /// are listed, not linked, because following links through blocks that another core freed is a miss each.
  class Cache {
   public:
    /// These are for a size that is_cached(), and fail if they would have to trade a batch.
    WEFT_ALWAYS_INLINE void* try_take(SizeClass size) {
      unsigned& count = counts_[size.index()];
      if (count == 0) return nullptr;
      void* const block = bins_[size.index()][--count];
      platform::unpoison(block, size.usable_bytes());
      return block;
    }

    WEFT_ALWAYS_INLINE bool try_put(void* block, SizeClass size) {
      unsigned& count = counts_[size.index()];
      if (count == 2 * size.batch()) return false;
      platform::poison(block, size.usable_bytes());
      bins_[size.index()][count++] = block;
      return true;
    }

    /// Starts to bring in a block that try_take() will soon give. Batch::unpack() has asked for its first
    /// line.
    WEFT_ALWAYS_INLINE void prefetch_ahead(SizeClass size) const {
      constexpr unsigned distance = 3;
      const unsigned count = counts_[size.index()];
      if (count < distance) return;
      const auto* const block = static_cast<const std::byte*>(bins_[size.index()][count - distance]);
      // With no loop, this is every line of a block of up to four.
      const std::size_t quarter = size.bytes() / 4;
      platform::prefetch_to_write(block + quarter);
      platform::prefetch_to_write(block + 2 * quarter);
      platform::prefetch_to_write(block + 3 * quarter);
      platform::prefetch_to_write(block + size.usable_bytes());
    }

   private:
    friend Heap;

    static constexpr std::size_t bin_count = SizeClass::index_of(SizeClass::largest_cached) + 1;

    std::int64_t borrowed_ = 0;  // Blocks had from the heap, less those given to it. May be negative.
    std::array<unsigned, bin_count> counts_{};
    std::array<std::array<void*, std::size_t{2} * SizeClass::largest_batch>, bin_count> bins_{};
  };

  /// `upstream` may be null, for `operator new`. It is called by one thread at a time.
  static Heap& open(std::pmr::memory_resource* upstream, unsigned caches);

  /// Call this for each cache once it is out of use, and then close().
  void retire(const Cache& cache);
  void close();

  WEFT_ALWAYS_INLINE void* allocate(Cache& cache, SizeClass size) {
    void* const block = size.is_cached() ? cache.try_take(size) : nullptr;
    return block != nullptr ? block : allocate_slowly(cache, size.usable_bytes(), size.alignment());
  }

  WEFT_ALWAYS_INLINE void free(Cache& cache, void* memory, SizeClass size) {
    if (!size.is_cached() || !cache.try_put(memory, size))
      free_slowly(cache, memory, size.usable_bytes(), size.alignment());
  }

  /// For a thread that has no cache of this heap, which is closed or about to be.
  void free_orphan(void* memory, SizeClass size);

  /// Makes sure that `count` blocks can be had without going upstream.
  void reserve(SizeClass size, std::size_t count);

  /// Gives back the memory that has lain unused in the shared pools since the call before last, but for a
  /// floor and what was reserved. Returns has_surplus(). Call it about once a second, from one thread at a
  /// time, while the heap is open. Others may allocate and free meanwhile.
  bool trim();

  /// A hint that calls of trim() could give something back. It writes nothing, and takes no lock.
  bool has_surplus() const;

  /// Memory that lasts as long as the heap.
  void* allocate_lasting(std::size_t size, std::size_t alignment);

  /// Blocks that belong to no heap.
  static void* allocate_unpooled(SizeClass size);
  static void free_unpooled(void* memory, SizeClass size);

 private:
  struct Lasting;

  static constexpr std::size_t pool_count = SizeClass::index_of(SizeClass::largest_pooled) + 1;

  template <std::size_t... Index>
  Heap(std::pmr::memory_resource* upstream, unsigned caches, std::index_sequence<Index...> /*pools*/)
      : upstream_(upstream), pools_{BlockPool(*this, upstream_, SizeClass::at(Index), caches)...} {}
  ~Heap();

  void* allocate_slowly(Cache& cache, std::size_t bytes, std::size_t alignment);
  void free_slowly(Cache& cache, void* memory, std::size_t bytes, std::size_t alignment);
  void* allocate_uncached(SizeClass size);
  void free_uncached(void* memory, SizeClass size);
  void settle_orphans(std::int64_t change);

  static constexpr std::int64_t still_open = std::int64_t{1} << 62;

  Upstream upstream_;
  std::array<BlockPool, pool_count> pools_;
  Atomic<Lasting*> lasting_{nullptr};
  std::int64_t lent_by_retired_caches_ = 0;
  Atomic<std::int64_t> orphans_{still_open};
};

}  // namespace weft::detail
