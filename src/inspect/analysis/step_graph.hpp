// What had to happen before what, through the whole recording. Links go from a step to a later one, so the
// graph has no cycle and the order of the steps is a topological one.
#pragma once

#include <cstdint>
#include <vector>

#include "inspect/analysis/buckets.hpp"
#include "inspect/analysis/steps.hpp"

namespace weft::detail::profiling {

/// Step `to` may start `delay` after the step that has this link has ended.
struct Link {
  Nanos delay = 0;
  Index to = none;
  NameId resource = unnamed;
  bool writes = false;
};

/// What a step needs in order to run, besides its links.
struct Needs {
  /// In the order in which they get a free core.
  enum class Urgency : std::uint8_t { under_way, queued, background };

  Index parts = 0;      // Over how many cores it could be spread. 0: it needs none.
  Index takes = none;   // At its beginning. Both are into Recording::lock_uses.
  Index gives = none;   // At its end.
  Index thread = none;  // Into Timeline::threads, if no other could run it.
  Urgency urgency = Urgency::queued;
  bool is_background = false;
};

/// The steps of one frame are [first, end]. The last is the frame's end.
struct FrameSteps {
  Index first = 0;
  Index end = 0;
};

struct StepGraph {
  explicit StepGraph(const Timeline& timeline);

  std::vector<Step> steps;
  std::vector<FrameSteps> frames;
  std::vector<Needs> needs;  // By step.
  Buckets<Link> links;       // By the step that they come from.
};

}  // namespace weft::detail::profiling
