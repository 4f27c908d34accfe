// Turns the threads' logs into a Recording, by going through all their events in order of time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

/// A copy of a stretch of the logs.
struct Tape {
  Ticks origin = 0;  // Time 0.
  Ticks begin = 0;   // Events before this, or after the end, are passed over.
  Ticks end = 0;
  unsigned workers = 0;
  double nanoseconds_per_tick = 1;
  std::vector<LogCopy> logs = {};
  Index frame_log = none;         // That of the plain thread that marks the frames.
  Ticks first_frame = 0;          // When it begins.
  std::vector<Ticks> marks = {};  // Each ends a frame.
  std::int64_t earlier_frames = 0;
  std::uint64_t events = 0;  // All that were recorded, if the first frame has lost some.
  bool is_excerpt = false;

  [[nodiscard]] Nanos length_of(Ticks ticks) const {
    return static_cast<Nanos>(static_cast<double>(ticks) * nanoseconds_per_tick);
  }
  [[nodiscard]] Nanos to_nanoseconds(Ticks time) const {
    return length_of(std::clamp(time, origin, end) - origin);
  }
};

/// The tape may begin and end anywhere: work that began before it is left out.
Recording replay(Tape tape);

}  // namespace weft::detail::profiling
