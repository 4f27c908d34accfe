// The edges that the trace and the report draw.
#pragma once

#include <vector>

#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

/// No more than `causes`, and none with a junction or a delay. Each cause of a junction leads to its first
/// follower, and its other followers follow its last cause. The edges into a junction must come before those
/// out of it.
std::vector<Edge> edges_to_show(const std::vector<Edge>& causes, const std::vector<Unit>& units);

}  // namespace weft::detail::profiling
