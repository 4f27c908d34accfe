// How long a recorded frame would take on other machines. Steps keep their recorded lengths, and scheduling
// is free.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inspect/analysis/step_graph.hpp"

namespace weft::detail::profiling {

/// A step's part in a critical path.
struct PathStep {
  Index step = none;
  Nanos progress = 0;         // How much of the step, as recorded, lies on the path.
  Nanos time = 0;             // What that adds to the path: less, where a loop can be spread.
  NameId resource = unnamed;  // What made it follow the step before.
};

struct CriticalPath {
  Nanos length = 0;  // The steps' times, and the waits between them that no core can shorten.
  std::vector<PathStep> steps;
};

/// The longest chain to the frame's end: its time with a core for everything. Units marked in `is_free`
/// take no time.
CriticalPath critical_path(const StepGraph& graph, const FrameSteps& frame,
                           std::span<const std::uint8_t> is_free = {});

/// List scheduling: a free core takes, of the steps that may start, the one that began first when recorded.
Nanos simulate(const StepGraph& graph, const FrameSteps& frame, unsigned cores);

}  // namespace weft::detail::profiling
