// The real header, but for the pause and the tick counter.
#pragma once
#pragma GCC system_header  // For #include_next.

#include "checker.hpp"

#define cpu_relax real_cpu_relax
#define ticks real_ticks
#include_next "platform/cpu.hpp"
#undef cpu_relax
#undef ticks

namespace weft::detail::platform {

inline void cpu_relax() { model::pause(); }

/// A microsecond passes at each reading, so a timed spin takes a turn or two.
inline std::uint64_t ticks() { return 1'000 * model::count_clock_reading(); }

}  // namespace weft::detail::platform
