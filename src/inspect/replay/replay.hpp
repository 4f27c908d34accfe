// Turns the threads' logs into a Recording, by going through all their events in order of time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

struct Tape {
  Ticks origin = 0;  // Time 0.
  Ticks begin = 0;   // Events before this, or after the end, are passed over.
  Ticks end = 0;
  unsigned workers = 0;
  double nanoseconds_per_tick = 1;
  std::vector<LogCopy> logs = {};
  Index frame_log = none;  // That of the plain thread that marks the frames.

  [[nodiscard]] Nanos to_nanoseconds(Ticks time) const {
    return static_cast<Nanos>(static_cast<double>(std::clamp(time, origin, end) - origin) *
                              nanoseconds_per_tick);
  }
};

/// Reads the logs to their ends, and adds the events that it used to `replayed`. Frames are left to the
/// caller. The tape may begin and end anywhere: work that began before it is left out.
Recording replay(Tape& tape, std::uint64_t& replayed);

}  // namespace weft::detail::profiling
