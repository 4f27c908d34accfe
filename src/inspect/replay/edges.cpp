#include "inspect/replay/edges.hpp"

#include <algorithm>

namespace weft::detail::profiling {

void Edges::add(Point from, Point to, Conflict conflict) {
  const Nanos delay = to.is_idle ? 0 : std::max<Nanos>(from.delay, 0);
  if (!from || !to || (from.unit == to.unit && delay == 0)) return;
  recording_->edges.push_back(
      {from.unit, to.unit, conflict.resource, from.time, to.time, delay, conflict.writes});
  if (!from.is_end) return;
  if (from.unit >= is_followed_.size()) is_followed_.resize(recording_->units.size());
  is_followed_[from.unit] = true;
}

Point Edges::join(std::span<const Point> causes) {
  if (causes.size() < 2) return causes.empty() ? Point{} : causes.front();
  const Point junction{static_cast<UnitId>(recording_->units.size()),
                       std::ranges::max(causes, {}, &Point::time).time};
  recording_->units.push_back({.ready = junction.time, .junction = true});
  for (const Point& cause : causes) add(cause, junction);
  return junction;
}

}  // namespace weft::detail::profiling
