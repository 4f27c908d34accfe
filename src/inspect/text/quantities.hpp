#pragma once

#include <cstdint>
#include <limits>

namespace weft::detail::profiling {

using Nanos = std::int64_t;  // A duration, or a time since the profiler started.
using Index = std::uint32_t;

inline constexpr Index none = std::numeric_limits<Index>::max();

}  // namespace weft::detail::profiling
