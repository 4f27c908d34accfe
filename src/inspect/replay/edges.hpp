// Writes a recording's edges.
#pragma once

#include <span>
#include <vector>

#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

/// A moment in a unit's run.
struct Point {
  UnitId unit = none;
  Nanos time = 0;
  Nanos delay = 0;       // As a cause, it takes effect this much later.
  bool is_end = false;   // Of the unit.
  bool is_idle = false;  // In an IdleZone, where delays do not count.

  explicit operator bool() const { return unit != none; }
};

/// The declared data behind an edge.
struct Conflict {
  NameId resource = unnamed;
  bool writes = false;
};

class Edges {
 public:
  explicit Edges(Recording& recording) : recording_(&recording) {}

  /// Does nothing if either is empty.
  void add(Point from, Point to, Conflict conflict = {});

  /// A point that comes after all of these, so that n followers of n causes take 2n edges. Empty if they are.
  Point join(std::span<const Point> causes);

  /// Whether anything has followed the unit's end.
  [[nodiscard]] bool is_followed(UnitId unit) const {
    return unit < is_followed_.size() && is_followed_[unit];
  }

 private:
  Recording* recording_;
  std::vector<bool> is_followed_;
};

}  // namespace weft::detail::profiling
