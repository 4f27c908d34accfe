// The upstream memory of one size class.
#pragma once

#include <cstddef>
#include <vector>

#include "base/size_class.hpp"
#include "base/upstream.hpp"

namespace weft::detail {

/// Slabs of equal blocks. Each has a bitmap of its *spare* blocks, which are in no batch and no cache.
/// Nothing is kept in a spare block, so its pages need not be resident. For one thread at a time.
class Slabs {
 public:
  Slabs(Upstream& upstream, SizeClass size) : size_(size), slabs_(UpstreamAllocator<Slab*>(upstream)) {}
  Slabs(const Slabs&) = delete;
  Slabs& operator=(const Slabs&) = delete;
  ~Slabs();

  std::size_t total_blocks() const { return total_blocks_; }
  std::size_t spare_blocks() const { return spare_blocks_; }

  /// Adds at least `blocks` spare ones, in whole batches.
  void grow(std::size_t blocks);

  /// The first spare block. There must be one.
  void* take();

  /// Orders the slabs by address, which put() needs after a grow().
  void sort();
  void put(void* block);

  /// Frees the slabs that are all spare, and discards the spare pages of the others.
  void release_spare();

 private:
  struct Slab;

  Upstream& upstream() const { return *slabs_.get_allocator().upstream; }
  void discard_spare_pages(Slab& slab) const;
  void free(Slab& slab) const;

  const SizeClass size_;
  std::vector<Slab*, UpstreamAllocator<Slab*>> slabs_;
  std::size_t first_with_spare_ = 0;  // No earlier slab has a spare block.
  std::size_t total_blocks_ = 0;
  std::size_t spare_blocks_ = 0;
};

}  // namespace weft::detail
