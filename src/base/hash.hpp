#pragma once

#include <cstdint>

namespace weft::detail {

/// Fibonacci hashing, to a number of so many bits.
inline unsigned hash_address(const void* address, unsigned bits) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) * 0x9E37'79B9'7F4A'7C15 >>
                               (64 - bits));
}

}  // namespace weft::detail
