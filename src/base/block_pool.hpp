// The free blocks of one size class that all threads share.
#pragma once

#include <cstddef>
#include <mutex>

#include "base/batch.hpp"
#include "base/free_list.hpp"
#include "base/size_class.hpp"
#include "base/slabs.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/relaxed.hpp"

namespace weft::detail {

/// A warm program only trades batches with the free list. The slabs behind it make batches when that runs
/// out, and trim() gives them those that the list's low-water mark shows to be unused.
class BlockPool {
 public:
  /// What trim() leaves free at least: enough for an ordinary frame, however long the pause before it.
  static constexpr std::size_t floor_bytes = 4 * 1024 * 1024;

  BlockPool(Heap& owner, Upstream& upstream, SizeClass size, unsigned caches);

  /// `blocks` has the size's batch() entries.
  void take_batch(void** blocks);
  void put_batch(void* const* blocks) { batches_.put(Batch::pack(blocks, size_)); }

  /// These are as in Heap.
  void reserve(std::size_t count);
  bool has_surplus() const { return has_outgrown_floor_ && batches_.size() > floor_; }
  void trim();

 private:
  bool try_take_batch(void** blocks);
  void cut_batch(void** blocks);
  bool return_batch_to_slabs();
  void give_back(std::size_t batches);

  // The counts are of batches, unless their names say otherwise.
  FreeList<Batch, 32> batches_;
  Heap& owner_;
  const std::size_t cacheable_blocks_;
  std::mutex slabs_mutex_;
  Slabs slabs_;
  std::size_t reserved_ = 0;
  std::size_t last_low_water_ = 0;  // Of the period before this.
  // What follows is seldom written, and the slabs keep it off the free list's cache lines.
  const SizeClass size_;
  Relaxed<std::size_t> floor_;
  Relaxed<bool> has_outgrown_floor_;  // Spares has_surplus() a look at the free list.
  // The fewest in the free list since the last trim(), or 0 if that saw no surplus. It publishes nothing.
  Atomic<std::size_t> low_water_{0};
};

}  // namespace weft::detail
