#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/detail/pool_vector.hpp"

namespace weft::detail {

/// Memory that is handed out in order, and taken back all at once.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const std::span<std::byte> chunk : chunks_) deallocate(chunk.data(), chunk.size(), 1);
  }

  /// Null if the open chunk has no room. `alignment` is a power of two.
  void* try_take(std::size_t size, std::size_t alignment) {
    const std::size_t padding = (0 - reinterpret_cast<std::uintptr_t>(free_)) & (alignment - 1);
    if (padding + size > room_) return nullptr;
    std::byte* const memory = free_ + padding;
    free_ = memory + size;
    room_ -= padding + size;
    return memory;
  }

  WEFT_NOINLINE void* take(std::size_t size, std::size_t alignment) {
    for (;; open_next_chunk(size + alignment)) {
      if (void* const memory = try_take(size, alignment)) return memory;
    }
  }

  /// Keeps the chunks.
  void rewind() {
    opened_ = 0;
    room_ = 0;
  }

 private:
  void open_next_chunk(std::size_t least) {
    if (opened_ == chunks_.size()) {
      // From 2 KB to 256 KB, less what a pooled block keeps for itself.
      const std::size_t usual = (std::size_t{2048} << std::min<std::size_t>(opened_, 7)) - sizeof(void*);
      const std::size_t size = std::max(least, usual);
      chunks_.emplace_back(static_cast<std::byte*>(allocate(size, 1)), size);
    }
    free_ = chunks_[opened_].data();
    room_ = chunks_[opened_++].size();
  }

  PoolVector<std::span<std::byte>> chunks_;
  std::size_t opened_ = 0;
  std::byte* free_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace weft::detail
