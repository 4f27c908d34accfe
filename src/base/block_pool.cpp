#include "base/block_pool.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "platform/sanitizer.hpp"

namespace weft::detail {

BlockPool::BlockPool(Heap& owner, Upstream& upstream, SizeClass size, unsigned caches)
    : owner_(owner),
      cacheable_blocks_(size.is_cached() ? std::size_t{2} * size.batch() * caches : 1),
      slabs_(upstream, size),
      size_(size),
      floor_((floor_bytes / size.bytes() + cacheable_blocks_) / size.batch()) {}

void BlockPool::take_batch(void** blocks) {
  if (try_take_batch(blocks)) return;
  const std::lock_guard lock(slabs_mutex_);
  if (try_take_batch(blocks)) return;  // The wait for the lock may have been long.
  if (slabs_.spare_blocks() == 0) {
    // Blocks that lie in other threads' caches are out of reach, so allow for all of those from the start.
    // Otherwise a warm program could still grow whenever its work happened to spread differently. From there
    // the pool doubles, up to a step that bounds what it holds in vain.
    const std::size_t total = slabs_.total_blocks();
    const std::size_t largest_step = SizeClass::largest_pooled / size_.bytes();
    slabs_.grow(total == 0 ? cacheable_blocks_ : std::min(total, largest_step));
  }
  cut_batch(blocks);
  if (!has_outgrown_floor_ && slabs_.total_blocks() > floor_ * size_.batch()) has_outgrown_floor_ = true;
}

bool BlockPool::try_take_batch(void** blocks) {
  Batch* const batch = batches_.take();
  // Relaxed: the mark is only a statistic.
  if (std::size_t mark = low_water_.load(std::memory_order_relaxed); mark != 0) [[unlikely]] {
    const std::size_t left = batches_.size();
    while (left < mark && !low_water_.compare_exchange_weak(mark, left, std::memory_order_relaxed)) continue;
  }
  if (batch != nullptr) batch->unpack(blocks, size_);
  return batch != nullptr;
}

void BlockPool::cut_batch(void** blocks) {
  // From the back, as a cache hands them out, so that their addresses rise.
  for (std::size_t i = size_.batch(); i-- > 0;) {
    blocks[i] = slabs_.take();
    size_.owner_of(blocks[i]) = &owner_;
    platform::poison(blocks[i], size_.usable_bytes());
  }
}

void BlockPool::reserve(std::size_t count) {
  const std::lock_guard lock(slabs_mutex_);
  const std::size_t batches = std::max(reserved_, (count + size_.batch() - 1) / size_.batch());
  floor_ += batches - reserved_;
  reserved_ = batches;
  if (slabs_.spare_blocks() < count) slabs_.grow(count - slabs_.spare_blocks());
}

void BlockPool::trim() {
  if (!has_outgrown_floor_) return;
  // Relaxed, here and below: the mark is only a statistic.
  std::size_t low_water = low_water_.load(std::memory_order_relaxed);
  const std::size_t unused = std::min(low_water, last_low_water_);
  // A workload that is larger than the floor keeps a margin over its peak, since peaks vary.
  const std::size_t floor = floor_, margin = floor / 2, listed = batches_.size();
  if (unused > margin && listed > floor) {
    const std::size_t surplus = std::min(unused - margin, listed - floor);
    give_back(surplus);
    low_water -= surplus;
  }
  const bool keeps_watching = has_surplus();
  last_low_water_ = keeps_watching ? low_water : 0;
  low_water_.store(keeps_watching ? batches_.size() : 0, std::memory_order_relaxed);
}

// The free list is never left short, so a steady workload does not come to the lock.
void BlockPool::give_back(std::size_t batches) {
  const std::lock_guard lock(slabs_mutex_);
  slabs_.sort();
  std::size_t returned = 0;
  while (returned < batches && has_surplus() && return_batch_to_slabs()) ++returned;

  // The blocks that stay may be scattered over every slab, so trade them for the first spare ones. Those that
  // others take meanwhile are replaced too: they then come back as a surplus, for a later call to trade.
  const std::size_t kept = std::max<std::size_t>(batches_.size(), floor_);
  std::size_t trades = std::min(kept, std::max<std::size_t>(returned, floor_));
  for (; trades > 0 && slabs_.spare_blocks() != 0; --trades) {
    std::array<void*, SizeClass::largest_batch> blocks{};
    cut_batch(blocks.data());
    batches_.put_last(Batch::pack(blocks.data(), size_));
    if (batches_.size() > kept) return_batch_to_slabs();
  }
  slabs_.release_spare();
}

bool BlockPool::return_batch_to_slabs() {
  Batch* const batch = batches_.take();
  if (batch == nullptr) return false;
  std::array<void*, SizeClass::largest_batch> blocks{};
  batch->unpack(blocks.data(), size_);
  for (std::size_t i = 0; i < size_.batch(); ++i) slabs_.put(blocks[i]);
  return true;
}

}  // namespace weft::detail
