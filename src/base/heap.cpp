#include "base/heap.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <span>
#include <string>

#include "base/report.hpp"
#include "platform/cpu.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {
namespace {

void* try_resource(std::pmr::memory_resource& resource, std::size_t size, std::size_t alignment) {
#if WEFT_EXCEPTIONS
  try {
    return resource.allocate(size, alignment);
  } catch (...) {
    return nullptr;
  }
#else
  return resource.allocate(size, alignment);
#endif
}

void* obtain(std::pmr::memory_resource* resource, std::size_t size, std::size_t alignment) {
  void* const memory = resource != nullptr ? try_resource(*resource, size, alignment)
                                           : ::operator new(size, std::align_val_t{alignment}, std::nothrow);
  if (memory == nullptr) {
    abort_with(Misuse::out_of_memory, {resource != nullptr ? "Config::memory" : "operator new", " refused ",
                                       std::to_string(size), " bytes. Give it more, or queue less at once."});
  }
  return memory;
}

void give_back(std::pmr::memory_resource* resource, void* memory, std::size_t size, std::size_t alignment) {
  platform::unpoison(memory, size);
  if (resource != nullptr) {
    resource->deallocate(memory, size, alignment);
  } else {
    ::operator delete(memory, std::align_val_t{alignment});
  }
}

}  // namespace

/// Heads a piece of upstream memory. The usable part starts one `alignment` further on.
struct Heap::Slab {
  Slab* next;
  std::size_t size;
  std::size_t alignment;
};

Heap& Heap::open(std::pmr::memory_resource* upstream, unsigned caches) { return *new Heap(upstream, caches); }

void Heap::retire(const Cache& cache) {
  lent_by_retired_caches_ += cache.borrowed_ - std::reduce(cache.counts_.begin(), cache.counts_.end());
}

void Heap::close() { settle_orphans(lent_by_retired_caches_ - still_open); }

Heap::~Heap() {
  while (Slab* const slab = slabs_) {
    slabs_ = slab->next;
    give_back(upstream_, slab, slab->size, slab->alignment);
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
  take_batch(size, blocks.data());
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
  pools_[size.index()].batches.put(Batch::pack(blocks, size));
  std::copy_n(blocks + size.batch(), size.batch(), blocks);
  cache.counts_[size.index()] = size.batch();
  cache.borrowed_ -= size.batch();
  cache.try_put(memory, size);
}

void* Heap::allocate_uncached(SizeClass size) {
  if (size.is_pooled()) {
    void* block = nullptr;
    take_batch(size, &block);
    platform::unpoison(block, size.usable_bytes());
    return block;
  }
  const std::lock_guard lock(growth_mutex_);
  void* const block = obtain(upstream_, size.bytes(), size.alignment());
  size.owner_of(block) = this;
  return block;
}

void Heap::free_uncached(void* memory, SizeClass size) {
  if (size.is_pooled()) {
    pools_[size.index()].batches.put(Batch::pack(&memory, size));
    return;
  }
  const std::lock_guard lock(growth_mutex_);
  give_back(upstream_, memory, size.bytes(), size.alignment());
}

void Heap::take_batch(SizeClass size, void** blocks) {
  Pool& pool = pools_[size.index()];
  if (Batch* const batch = pool.batches.take()) {
    batch->unpack(blocks, size);
    return;
  }

  const std::lock_guard lock(growth_mutex_);
  if (pool.uncut_blocks == 0) {
    // Blocks that lie in other threads' caches are out of reach, so allow for all of those from the start.
    // Otherwise a warm program could still grow whenever its work happened to spread differently.
    const std::size_t cacheable = size.is_cached() ? std::size_t{2} * size.batch() * caches_ : 1;
    grow(size, std::max(cacheable, pool.total_blocks));
  }
  // From the back, as a cache hands them out, so that their addresses rise.
  for (std::size_t i = size.batch(); i-- > 0; pool.uncut += size.bytes()) {
    blocks[i] = pool.uncut;
    size.owner_of(blocks[i]) = this;
    platform::poison(blocks[i], size.usable_bytes());
  }
  pool.uncut_blocks -= size.batch();
}

void Heap::reserve(SizeClass size, std::size_t count) {
  const std::lock_guard lock(growth_mutex_);
  if (pools_[size.index()].uncut_blocks < count) grow(size, count);
}

void Heap::grow(SizeClass size, std::size_t blocks) {
  // Slabs double up to this, which bounds what a large pool holds in vain.
  constexpr std::size_t largest_slab = SizeClass::largest_pooled;
  Pool& pool = pools_[size.index()];
  if (pool.total_blocks != 0) blocks = std::min(blocks, largest_slab / size.bytes());
  blocks = (blocks + size.batch() - 1) / size.batch() * size.batch();
  pool.uncut = static_cast<std::byte*>(add_slab(blocks * size.bytes(), SizeClass::slab_alignment));
  pool.uncut_blocks = blocks;
  pool.total_blocks += blocks;
}

void* Heap::allocate_lasting(std::size_t size, std::size_t alignment) {
  const std::lock_guard lock(growth_mutex_);
  return add_slab(size, std::max(alignment, SizeClass::slab_alignment));
}

void* Heap::add_slab(std::size_t size, std::size_t alignment) {
  void* const memory = obtain(upstream_, alignment + size, alignment);
  slabs_ = ::new (memory) Slab{slabs_, alignment + size, alignment};
  return static_cast<std::byte*>(memory) + alignment;
}

void* Heap::allocate_unpooled(SizeClass size) {
  void* const block = obtain(nullptr, size.bytes(), size.alignment());
  size.owner_of(block) = nullptr;
  return block;
}

void Heap::free_unpooled(void* memory, SizeClass size) {
  give_back(nullptr, memory, size.bytes(), size.alignment());
}

}  // namespace weft::detail
