// Rules that turn the figures into things to try. docs/profiling.md states their thresholds.
#pragma once

#include <string_view>
#include <vector>

#include "inspect/analysis/analysis.hpp"

namespace weft::detail::profiling {

inline constexpr Nanos worthwhile_job = 10'000;  // Long enough that its scheduling no longer matters.
inline constexpr std::size_t most_per_topic = 3;

/// Most costly first. Reads all of `analysis` but its advice.
std::vector<Advice> advise(const Timeline& timeline, const Analysis& analysis);

/// The rule for jobs that hold up the frame while other threads idle.
std::vector<Advice> advise_on_long_tails(const Timeline& timeline, const Analysis& analysis);

constexpr bool is_share(Nanos part, Nanos percent, Nanos whole) {
  return part > 0 && part * 100 >= whole * percent;
}

std::string_view to_text(Advice::Topic topic);

}  // namespace weft::detail::profiling
