// How a loop is cut into pieces, and what its body is told about each.
#pragma once

#include <cstddef>
#include <optional>

#include "weft/detail/compiler.hpp"
#include "weft/priority.hpp"

namespace weft {

/// One piece of a loop: the items from `begin` up to `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
  unsigned slot =
      0;  ///< `thread_slot()`, until the body waits. After shutdown, `slot_count()` if there is none.
  unsigned chunk = 0;  ///< The piece's number under `LoopOptions::fixed_chunks`, and in a reduce.
};

/// The settings of a loop.
struct LoopOptions {
  /// For profiles and reports.
  const char* name = nullptr;
  /// Unset: the caller's.
  std::optional<Priority> priority = {};
  /// The fewest items worth a piece; only the last piece may have fewer. 0 lets weft balance by itself.
  std::size_t grain = 0;
  /// Makes the pieces exactly `chunk_count(count, grain)` consecutive ranges, numbered by `Range::chunk`.
  bool fixed_chunks = false;
};

/// The most pieces that a loop with fixed chunks has.
inline constexpr std::size_t max_chunks = 256;

/// How many pieces `LoopOptions::fixed_chunks` makes: a few for each thread, as far as `grain` allows.
WEFT_API std::size_t chunk_count(std::size_t count, std::size_t grain);

}  // namespace weft
