// A loop that several threads work on: one descriptor, however many pieces.
#pragma once

#include <cstdint>

#include "parallel/pieces.hpp"

namespace weft::detail {

struct Sharing {
  std::uint32_t parts = 2;       // The most threads that can take part.
  std::uint32_t piece_size = 1;  // In units.
  Priority band = Priority::normal;
};

/// Runs `units` with whatever help comes, and says how many threads took part. Under a lease with a slot of
/// the caller's own.
unsigned run_shared(Fiber& caller, const Pieces& pieces, Units units, Sharing sharing);

}  // namespace weft::detail
