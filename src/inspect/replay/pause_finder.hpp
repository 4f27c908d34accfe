// Finds the time on one thread that is nobody's work.
#pragma once

#include "inspect/replay/stacks.hpp"

namespace weft::detail::profiling {

class PauseFinder {
 public:
  explicit PauseFinder(Nanos begin = 0) : last_usage_(begin) {}

  /// The lane is about to move on to `time`, with no event in between.
  void advance(Recording& recording, const Lane& lane, Nanos time);
  void note_spin(bool spins) { spins_ = spins; }

  /// The thread has been off its core for `lost` since the last call. Gives the likeliest time, which is
  /// empty if that is no more than the clocks may differ by.
  Pause place(const Lane& lane, Nanos lost);

 private:
  Nanos last_usage_;
  Nanos last_gap_ = 0;
  Nanos longest_gap_ = 0;  // Between two events since then,
  Nanos gap_end_ = 0;      // and its end.
  bool spins_ = false;
  Index latest_ = none;  // Of the pauses that advance() has added.
};

}  // namespace weft::detail::profiling
