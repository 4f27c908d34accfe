#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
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

  void* take(std::size_t size, std::size_t alignment) {
    while (std::align(alignment, size, free_, room_) == nullptr) open_next_chunk(size + alignment);
    void* const memory = free_;
    free_ = static_cast<std::byte*>(free_) + size;
    room_ -= size;
    return memory;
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
  void* free_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace weft::detail
