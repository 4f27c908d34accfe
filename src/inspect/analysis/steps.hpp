// Nested spans flattened into steps, so that no nanosecond of a thread is counted twice.
#pragma once

#include <cstdint>
#include <vector>

#include "inspect/analysis/timeline.hpp"

namespace weft::detail::profiling {

/// A stretch in which one unit ran its own code, within one frame. Zones make no steps.
struct Step {
  /// What the unit was doing just before.
  enum class After : std::uint8_t {
    nothing,  // It starts here, or runs on from the previous frame.
    loop,     // Running or awaiting loop pieces or join arms.
    jobs,     // Running or awaiting jobs.
    yield,
    other_wait,
  };

  Nanos begin = 0;
  Nanos end = 0;
  UnitId unit = none;
  Index span = none;
  Index frame = 0;
  After after = After::nothing;
  bool waited = false;  // Off its thread, as opposed to running work in place.

  [[nodiscard]] Nanos length() const { return end - begin; }
};

/// In order of frame, and so of begin: frames may be empty, so the converse would not hold.
std::vector<Step> cut_steps(const Timeline& timeline);

}  // namespace weft::detail::profiling
