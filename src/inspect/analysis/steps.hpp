// Nested spans flattened into steps, so that no nanosecond of a thread is counted twice.
#pragma once

#include <vector>

#include "inspect/analysis/timeline.hpp"

namespace weft::detail::profiling {

/// A stretch in which one unit ran its own code, within one frame. It needs others only at its beginning, and
/// is needed only at its end. Zones make no steps. A junction and a frame's end each have an empty one, with
/// no span.
struct Step {
  Nanos begin = 0;
  Nanos end = 0;
  Nanos work = 0;      // Its length, less the pauses.
  UnitId unit = none;  // `none` for a frame's end.
  Index span = none;
  Index frame = 0;
};

/// In order of frame, and so of begin: frames may be empty, so the converse would not hold. The last step of
/// each frame is its end.
std::vector<Step> cut_steps(const Timeline& timeline);

}  // namespace weft::detail::profiling
