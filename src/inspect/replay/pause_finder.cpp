#include "inspect/replay/pause_finder.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail::profiling {

void PauseFinder::advance(Recording& recording, const Lane& lane, Nanos time) {
  last_gap_ = time - lane.time;
  if (last_gap_ > longest_gap_) {
    longest_gap_ = last_gap_;
    gap_end_ = time;
  }
  if (!lane.is_idle() && !spins_) return;
  const Pause::Cause cause = lane.is_idle() ? Pause::Cause::idle : Pause::Cause::waiting;
  if (latest_ == none || recording.pauses[latest_].end != lane.time ||
      recording.pauses[latest_].cause != cause) {
    latest_ = static_cast<Index>(recording.pauses.size());
    recording.pauses.push_back({lane.slot, lane.time, time, cause});
  }
  recording.pauses[latest_].end = time;
}

// The CPU time is asked for at the first event after a short interval. So a long absence lies in the last
// gap, and a short one most likely in the longest. That may also be a run of merged pieces, which had no long
// one.
Pause PauseFinder::place(const Lane& lane, Nanos lost) {
  constexpr Nanos noise = 3'000, long_gap = 45'000;
  const Nanos since = std::exchange(last_usage_, lane.time);
  const Nanos end = lost <= std::exchange(longest_gap_, 0) && last_gap_ < long_gap ? gap_end_ : lane.time;
  return {lane.slot, lost > noise ? std::max(end - lost, since) : end, end};
}

}  // namespace weft::detail::profiling
