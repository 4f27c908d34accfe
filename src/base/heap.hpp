// The pools behind job records, counters, coroutine frames and graphs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <mutex>

#include "base/free_list.hpp"
#include "base/size_class.hpp"
#include "platform/sanitizer.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {

/// Blocks in a few dozen sizes. Threads trade them with the shared pools in batches, so most calls touch only
/// the caller's Cache. Memory goes back upstream when the heap is closed and its last block has been freed.
class Heap {
  struct FreeBlock {
    FreeBlock* next = nullptr;       // In its batch.
    FreeBlock* next_free = nullptr;  // The next batch, in the first block of one.
  };

 public:
  /// One thread's blocks.
  class Cache {
   public:
    /// These are for a size that is_cached(), and fail if they would have to trade a batch.
    WEFT_ALWAYS_INLINE void* try_take(SizeClass size) {
      Bin& bin = bins_[size.index()];
      FreeBlock* const block = bin.open;
      if (block == nullptr) return nullptr;
      platform::unpoison(block, size.usable_bytes());
      bin.open = block->next;
      --bin.open_size;
      ++lent_;
      return block;
    }

    WEFT_ALWAYS_INLINE bool try_put(void* memory, SizeClass size) {
      Bin& bin = bins_[size.index()];
      if (bin.open_size == size.batch()) return false;
      bin.open = as_free_block(memory, size, bin.open);
      ++bin.open_size;
      --lent_;
      return true;
    }

   private:
    friend Heap;

    struct Bin {
      FreeBlock* open = nullptr;
      FreeBlock* full = nullptr;  // A second batch, so that work at a batch's edge stays local.
      unsigned open_size = 0;
    };

    std::int64_t lent_ = 0;  // Allocated less freed; negative for a thread that frees what others made.
    std::array<Bin, SizeClass::index_of(SizeClass::largest_cached) + 1> bins_;
  };

  /// `upstream` may be null, for `operator new`. It is called by one thread at a time.
  static Heap& open(std::pmr::memory_resource* upstream, unsigned caches);

  /// Call this for each cache once it is out of use, and then close().
  void retire(const Cache& cache) { lent_by_retired_caches_ += cache.lent_; }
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

  /// Memory that lasts as long as the heap.
  void* allocate_lasting(std::size_t size, std::size_t alignment);

  /// Blocks that belong to no heap.
  static void* allocate_unpooled(SizeClass size);
  static void free_unpooled(void* memory, SizeClass size);

 private:
  struct Slab;

  struct Pool {
    FreeList<FreeBlock, 32> batches;
    std::byte* uncut = nullptr;  // The rest of the newest slab.
    std::size_t uncut_blocks = 0;
    std::size_t total_blocks = 0;
  };

  Heap(std::pmr::memory_resource* upstream, unsigned caches) : upstream_(upstream), caches_(caches) {}
  ~Heap();

  static FreeBlock* as_free_block(void* memory, SizeClass size, FreeBlock* next) {
    auto* const block = static_cast<FreeBlock*>(memory);
    block->next = next;
    // The link between batches is read by the FreeList, so it stays open.
    platform::poison(&block->next, sizeof(void*));
    platform::poison(block + 1, size.usable_bytes() - sizeof(FreeBlock));
    return block;
  }

  void* allocate_slowly(Cache& cache, std::size_t bytes, std::size_t alignment);
  void free_slowly(Cache& cache, void* memory, std::size_t bytes, std::size_t alignment);
  void* allocate_uncached(SizeClass size);
  void free_uncached(void* memory, SizeClass size);
  FreeBlock* take_batch(SizeClass size);
  void grow(SizeClass size, std::size_t blocks);
  void* add_slab(std::size_t size, std::size_t alignment);
  void settle_orphans(std::int64_t change);

  static constexpr std::int64_t still_open = std::int64_t{1} << 62;

  std::pmr::memory_resource* const upstream_;
  const unsigned caches_;
  std::array<Pool, SizeClass::index_of(SizeClass::largest_pooled) + 1> pools_;
  std::mutex growth_mutex_;  // Guards the upstream resource, the slabs and their uncut parts.
  Slab* slabs_ = nullptr;
  std::int64_t lent_by_retired_caches_ = 0;
  Atomic<std::int64_t> orphans_{still_open};
};

}  // namespace weft::detail
