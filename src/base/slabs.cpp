#include "base/slabs.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <new>
#include <utility>

#include "platform/discard.hpp"

namespace weft::detail {

/// Heads a piece of upstream memory. The bitmap follows it, and then the blocks.
struct Slabs::Slab {
  using Word = std::uint64_t;
  static constexpr std::size_t word_bits = 64;

  static std::size_t round_up(std::size_t count, std::size_t unit) {
    return (count + unit - 1) / unit * unit;
  }
  static std::size_t header_bytes(std::size_t count) {
    return round_up(sizeof(Slab) + round_up(count, word_bits) / 8, SizeClass::slab_alignment);
  }

  explicit Slab(std::size_t count) : blocks(count), spare(count) {
    std::fill_n(bitmap(), count / word_bits, ~Word{0});
    if (count % word_bits != 0) bitmap()[count / word_bits] = (Word{1} << count % word_bits) - 1;
  }

  Word* bitmap() { return reinterpret_cast<Word*>(this + 1); }
  std::byte* start() { return reinterpret_cast<std::byte*>(this) + header_bytes(blocks); }
  bool is_spare(std::size_t index) { return (bitmap()[index / word_bits] >> index % word_bits & 1) != 0; }

  std::size_t take() {
    while (bitmap()[first_word] == 0) ++first_word;
    Word& word = bitmap()[first_word];
    --spare;
    const auto bit = static_cast<std::size_t>(std::countr_zero(std::exchange(word, word & (word - 1))));
    return first_word * word_bits + bit;
  }

  void put(std::size_t index) {
    bitmap()[index / word_bits] |= Word{1} << index % word_bits;
    first_word = std::min(first_word, index / word_bits);
    ++spare;
    has_new_spare = true;
  }

  std::size_t blocks;
  std::size_t spare;
  std::size_t first_word = 0;  // No earlier word of the bitmap has a bit set.
  bool has_new_spare = false;  // Since its pages were last discarded.
};

Slabs::~Slabs() {
  for (Slab* const slab : slabs_) free(*slab);
}

void Slabs::grow(std::size_t blocks) {
  // A block in use pins its whole slab unless pages can be discarded, so there the slabs are small.
  const std::size_t slab_bytes = upstream().may_discard_pages() ? SizeClass::largest_pooled : 32 * 1024;
  const std::size_t most = std::max<std::size_t>(slab_bytes / size_.bytes(), 1);
  for (const std::size_t wanted = total_blocks_ + blocks; total_blocks_ < wanted;) {
    const std::size_t count = Slab::round_up(std::min(wanted - total_blocks_, most), size_.batch());
    void* const memory =
        upstream().allocate(Slab::header_bytes(count) + count * size_.bytes(), SizeClass::slab_alignment);
    slabs_.push_back(::new (memory) Slab(count));
    total_blocks_ += count;
    spare_blocks_ += count;
  }
}

void* Slabs::take() {
  while (slabs_[first_with_spare_]->spare == 0) ++first_with_spare_;
  Slab& slab = *slabs_[first_with_spare_];
  --spare_blocks_;
  return slab.start() + slab.take() * size_.bytes();
}

void Slabs::sort() {
  std::sort(slabs_.begin(), slabs_.end(), std::less<>());
  first_with_spare_ = 0;
}

void Slabs::put(void* block) {
  const auto place = std::upper_bound(slabs_.begin(), slabs_.end(), block, std::less<void*>()) - 1;
  Slab& slab = **place;
  slab.put(static_cast<std::size_t>(static_cast<std::byte*>(block) - slab.start()) / size_.bytes());
  first_with_spare_ = std::min(first_with_spare_, static_cast<std::size_t>(place - slabs_.begin()));
  ++spare_blocks_;
}

void Slabs::release_spare() {
  for (Slab*& slab : slabs_) {
    // Also for a slab that is about to be freed, since malloc keeps freed memory resident.
    if (std::exchange(slab->has_new_spare, false) && upstream().may_discard_pages())
      discard_spare_pages(*slab);
    if (slab->spare != slab->blocks) continue;
    total_blocks_ -= slab->blocks;
    spare_blocks_ -= slab->blocks;
    free(*std::exchange(slab, nullptr));
  }
  std::erase(slabs_, nullptr);
  first_with_spare_ = 0;
}

void Slabs::discard_spare_pages(Slab& slab) const {
  for (std::size_t begin = 0, end = 0; begin < slab.blocks; begin = ++end) {
    while (end < slab.blocks && slab.is_spare(end)) ++end;
    if (end == begin) continue;
    platform::discard_whole_pages(slab.start() + begin * size_.bytes(), (end - begin) * size_.bytes());
  }
}

void Slabs::free(Slab& slab) const {
  upstream().free(&slab, Slab::header_bytes(slab.blocks) + slab.blocks * size_.bytes(),
                  SizeClass::slab_alignment);
}

}  // namespace weft::detail
