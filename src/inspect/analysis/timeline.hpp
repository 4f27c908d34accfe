// A recording put in order: sorted, properly nested, cut into frames and indexed.
#pragma once

#include <vector>

#include "inspect/analysis/pauses.hpp"

namespace weft::detail::profiling {

struct Frame {
  Nanos begin = 0;
  Nanos end = 0;
  UnitId marker = none;  // Who ended it, if that is known.
  [[nodiscard]] Nanos length() const { return end - begin; }
};

/// Spans are sorted by begin, outer before inner, and lie within the frames; so do sleeps, which have nothing
/// inside them. Threads are sorted by slot, and they and all units have names. `edges` are the ones to show:
/// each joins two units that ran, and has both its times.
struct Timeline : Recording {
  explicit Timeline(Recording recording);

  std::vector<Frame> frames;      // Consecutive; at least one.
  std::vector<Index> depth;       // By span: how many spans lie around it, those of Kind::thread aside.
  std::vector<Index> next_span;   // By span: the same unit's next, or none.
  std::vector<Index> first_span;  // By unit; none if it never ran.
  std::vector<Index> last_span;   // By unit.
  std::vector<Edge> causes;       // All the edges, those of junctions and delays too.
  PauseIndex paused;

  [[nodiscard]] Nanos length() const { return end - begin; }
  [[nodiscard]] std::int64_t frame_count() const { return std::ssize(frames); }
  [[nodiscard]] const Unit& unit_of(const Span& span) const { return units[span.unit]; }
  [[nodiscard]] Index frame_at(Nanos time) const;
  [[nodiscard]] Index thread_index(unsigned slot) const;
  /// Whether the span is the own code of the plain thread that marks the frames.
  [[nodiscard]] bool is_frames_thread(Index span) const {
    return unit_of(spans[span]).kind == Kind::thread && spans[span].slot == frame_slot;
  }
  /// How long the unit waited after this span.
  [[nodiscard]] Nanos wait_after(Index span) const;
};

}  // namespace weft::detail::profiling
