// Rules that turn the figures into things to try. docs/profiling.md states their thresholds.
#pragma once

#include <string>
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

/// The rules for work that takes turns on declared data, and on a lock.
std::vector<Advice> advise_on_resources(const Timeline& timeline, const Analysis& analysis);
std::vector<Advice> advise_on_locks(const Timeline& timeline, const Analysis& analysis);

/// Whether this is the slowest frame, it stands out, and `time` is at least half of its excess.
bool explains_hitch(const Timeline& timeline, const Analysis& analysis, Index frame, Nanos time);

/// "2.00 ms a frame".
std::string frame_share_text(const Timeline& timeline, Nanos total);

constexpr bool is_share(Nanos part, Nanos percent, Nanos whole) {
  return part > 0 && part * 100 >= whole * percent;
}

std::string_view to_text(Advice::Topic topic);

}  // namespace weft::detail::profiling
