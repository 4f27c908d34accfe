// How the recorded work would run on another machine. Steps keep their work, and scheduling is free.
#pragma once

#include <limits>
#include <vector>

#include "inspect/analysis/step_graph.hpp"

namespace weft::detail::profiling {

inline constexpr unsigned unlimited_cores = std::numeric_limits<unsigned>::max();

struct Scheduled {
  Nanos begin = 0;
  Nanos end = 0;
  Nanos busy_before = 0;       // The core time that all steps have had by its beginning,
  Nanos busy_after = 0;        // and by its end.
  Index cause = none;          // The step that it had to wait for last, other than for a core,
  const Link* link = nullptr;  // and why. Null if for a lock or its thread.
};

struct Schedule {
  /// From the end of the frame before.
  [[nodiscard]] Nanos length_of(const StepGraph& graph, Index frame) const {
    return steps[graph.frames[frame].end].end - (frame > 0 ? steps[graph.frames[frame - 1].end].end : 0);
  }

  std::vector<Scheduled> steps;
};

/// List scheduling: of the steps that may start, a free core takes the most urgent, and of those the one that
/// began first when recorded. A free lock goes to the first of those that wait for it.
Schedule simulate(const Timeline& timeline, const StepGraph& graph, unsigned cores);

}  // namespace weft::detail::profiling
