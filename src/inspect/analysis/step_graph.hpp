// What had to happen before what. Links go from a step to a later step of the same frame, so the graph has no
// cycle and the order of the steps is a topological one.
#pragma once

#include <span>
#include <vector>

#include "inspect/analysis/steps.hpp"

namespace weft::detail::profiling {

/// Step `to` may start `delay` after step `from` has done `progress` of its work.
struct Link {
  Index from = none;
  Index to = none;
  Nanos progress = 0;
  Nanos delay = 0;  // A wait that more cores would not shorten, such as a sleep.
  NameId resource = unnamed;
};

/// The steps of one frame: [first, last).
struct FrameSteps {
  Index first = 0;
  Index last = 0;
  Index sink = none;  // The step that ends the frame. With none, the frame ends when all have.
};

struct StepGraph {
  explicit StepGraph(const Timeline& timeline);

  std::vector<Step> steps;
  std::vector<FrameSteps> frames;
  std::vector<Nanos> release;     // By step: its earliest start in the frame, for reasons not recorded.
  std::vector<Index> parts;       // By step: over how many cores it could be spread. 0: it needs no core.
  std::vector<Link> links;        // Sorted by `from`.
  std::vector<Index> first_link;  // By step, and one past the last.

  [[nodiscard]] std::span<const Link> links_from(Index step) const {
    return std::span(links).subspan(first_link[step], first_link[step + 1] - first_link[step]);
  }
};

}  // namespace weft::detail::profiling
