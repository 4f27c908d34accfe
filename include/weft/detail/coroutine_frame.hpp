// Memory for a coroutine's frame. The compiler asks for a size and no alignment, so the frame gets the
// strictest one that a local in a frame of that size could need.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

#include "weft/detail/memory.hpp"

namespace weft::detail {

/// Lies just before the frame.
struct alignas(16) FrameHeader {
  void* block;
  std::size_t size;
};

/// No local comes first in a frame, so the frame is larger than any local's alignment.
constexpr std::size_t frame_alignment(std::size_t size) {
#if defined(__GNUC__) && !defined(__clang__)
  // g++ lays a frame out as a struct, whose size is a multiple of its alignment.
  return (std::max)((std::min)(std::bit_floor(size - 1), size & (~size + 1)), sizeof(FrameHeader));
#else
  return (std::max)(std::bit_floor(size - 1), sizeof(FrameHeader));
#endif
}

inline const FrameHeader& header_of(const void* frame) { return static_cast<const FrameHeader*>(frame)[-1]; }

inline void* allocate_frame(std::size_t size) {
  const std::size_t alignment = frame_alignment(size);
  auto* const block = static_cast<std::byte*>(allocate(size + alignment, alignof(FrameHeader)));
  std::byte* const frame = block + (alignment - (reinterpret_cast<std::uintptr_t>(block) & (alignment - 1)));
  ::new (frame - sizeof(FrameHeader)) FrameHeader{block, size};
  return frame;
}

WEFT_ALWAYS_INLINE void deallocate_frame(void* frame, std::size_t size) noexcept {
  deallocate(header_of(frame).block, size + frame_alignment(size), alignof(FrameHeader));
}

inline bool is_in_frame(const void* object, const void* frame) {
  return reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(frame) <
         header_of(frame).size;
}

}  // namespace weft::detail
