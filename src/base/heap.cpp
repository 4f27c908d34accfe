#include "base/heap.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <span>

namespace weft::detail {

/// Heads a piece of upstream memory. The usable part starts one `alignment` further on.
struct Heap::Lasting {
  Lasting* next;
  std::size_t size;
  std::size_t alignment;
};

Heap& Heap::open(std::pmr::memory_resource* upstream, unsigned caches) {
  return *new Heap(upstream, caches, std::make_index_sequence<pool_count>());
}

void Heap::retire(const Cache& cache) {
  lent_by_retired_caches_ += cache.borrowed_ - std::reduce(cache.counts_.begin(), cache.counts_.end());
}

void Heap::close() { settle_orphans(lent_by_retired_caches_ - still_open); }

Heap::~Heap() {
  for (Lasting* next = lasting_.load(); next != nullptr;) {
    Lasting* const piece = std::exchange(next, next->next);
    upstream_.free(piece, piece->size, piece->alignment);
  }
}

void Heap::settle_orphans(std::int64_t change) {
  if (orphans_.fetch_add(change) + change == 0) delete this;
}

void Heap::free_orphan(void* memory, SizeClass size) {
  if (size.is_pooled()) {
    platform::poison(memory, size.usable_bytes());
  } else {
    free_uncached(memory, size);
  }
  settle_orphans(-1);
}

void* Heap::allocate_slowly(Cache& cache, std::size_t bytes, std::size_t alignment) {
  const SizeClass size(bytes, alignment);
  if (!size.is_cached()) {
    ++cache.borrowed_;
    return allocate_uncached(size);
  }
  const std::span blocks = std::span(cache.bins_[size.index()]).first(size.batch());
  pools_[size.index()].take_batch(blocks.data());
  cache.counts_[size.index()] = size.batch();
  cache.borrowed_ += size.batch();
  return cache.try_take(size);
}

void Heap::free_slowly(Cache& cache, void* memory, std::size_t bytes, std::size_t alignment) {
  const SizeClass size(bytes, alignment);
  if (!size.is_cached()) {
    --cache.borrowed_;
    free_uncached(memory, size);
    return;
  }
  // The older batch goes, since the newer is more likely to be in this core's cache.
  void** const blocks = cache.bins_[size.index()].data();
  pools_[size.index()].put_batch(blocks);
  std::copy_n(blocks + size.batch(), size.batch(), blocks);
  cache.counts_[size.index()] = size.batch();
  cache.borrowed_ -= size.batch();
  cache.try_put(memory, size);
}

void* Heap::allocate_uncached(SizeClass size) {
  if (size.is_pooled()) {
    void* block = nullptr;
    pools_[size.index()].take_batch(&block);
    platform::unpoison(block, size.usable_bytes());
    return block;
  }
  void* const block = upstream_.allocate(size.bytes(), size.alignment());
  size.owner_of(block) = this;
  return block;
}

void Heap::free_uncached(void* memory, SizeClass size) {
  if (size.is_pooled()) {
    pools_[size.index()].put_batch(&memory);
    return;
  }
  upstream_.free(memory, size.bytes(), size.alignment());
}

void Heap::reserve(SizeClass size, std::size_t count) { pools_[size.index()].reserve(count); }

bool Heap::trim() {
  for (BlockPool& pool : pools_) pool.trim();
  return has_surplus();
}

bool Heap::has_surplus() const { return std::ranges::any_of(pools_, &BlockPool::has_surplus); }

void* Heap::allocate_lasting(std::size_t size, std::size_t alignment) {
  alignment = std::max(alignment, SizeClass::slab_alignment);
  void* const memory = upstream_.allocate(alignment + size, alignment);
  auto* const piece = ::new (memory) Lasting{nullptr, alignment + size, alignment};
  piece->next = lasting_.exchange(piece);  // Only the destructor follows the links.
  return static_cast<std::byte*>(memory) + alignment;
}

void* Heap::allocate_unpooled(SizeClass size) {
  void* const block = Upstream(nullptr).allocate(size.bytes(), size.alignment());
  size.owner_of(block) = nullptr;
  return block;
}

void Heap::free_unpooled(void* memory, SizeClass size) {
  Upstream(nullptr).free(memory, size.bytes(), size.alignment());
}

}  // namespace weft::detail
