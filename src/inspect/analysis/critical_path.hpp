// The chain of steps that decides a frame's time when there is a core for everything.
#pragma once

#include <vector>

#include "inspect/analysis/simulation.hpp"

namespace weft::detail::profiling {

/// A step's part in a critical path, with that of those which follow it without a break.
struct PathStep {
  Index step = none;
  Index last = none;
  Nanos progress = 0;         // From the beginning of the first to the end of the last, as recorded.
  Nanos start = 0;            // On the path.
  Nanos time = 0;             // What they add to the path: less, where a loop can be spread.
  NameId resource = unnamed;  // What made it follow the step before,
  bool writes = false;        // and how it uses that.
  bool waited_for_lock = false;
};

struct CriticalPath {
  Nanos length = 0;  // The steps' times, and the waits between them that no core can shorten.
  std::vector<PathStep> steps;
};

/// From the end of the frame before to this one's, in a schedule for unlimited cores. Where frames overlap,
/// it may begin with steps that were recorded in an earlier one.
CriticalPath critical_path(const StepGraph& graph, const Schedule& schedule, Index frame);

}  // namespace weft::detail::profiling
