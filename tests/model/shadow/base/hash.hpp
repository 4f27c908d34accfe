// Stands in for the hash of an address, which would differ from one process to the next.
#pragma once

#include "checker.hpp"

namespace weft::detail {

inline unsigned hash_address(const void* address, unsigned bits) {
  return static_cast<unsigned>(model::number_of(address) % (1U << bits));
}

}  // namespace weft::detail
