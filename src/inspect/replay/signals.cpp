#include "inspect/replay/signals.hpp"

#include <utility>

namespace weft::detail::profiling {

void Signals::add(Word object, Point signal) {
  if (!signal) return;
  auto& [signals, is_awaited] = objects_[object];
  if (std::exchange(is_awaited, false)) signals.clear();
  if (!signals.empty() && signals.back().unit == signal.unit) signals.pop_back();
  signals.push_back(signal);
}

bool Signals::hand_to(Word object, Point waiter) {
  const auto found = objects_.find(object);
  if (found == objects_.end() || found->second.is_awaited) return false;
  for (const Point& signal : found->second.signals) edges_->add(signal, waiter);
  objects_.erase(found);
  return true;
}

Point Signals::share(Word object) {
  const auto found = objects_.find(object);
  if (found == objects_.end()) return {};
  const Point all = edges_->join(found->second.signals);
  found->second = {{all}, true};
  return all;
}

Nanos Signals::latest(Word object) const {
  const auto found = objects_.find(object);
  return found != objects_.end() ? found->second.signals.back().time : unknown_time;
}

// One that has a follower is followed through that.
void Signals::hand_jobs_to(Point waiter) {
  for (const Point& end : std::exchange(jobs_, {})) {
    if (!edges_->is_followed(end.unit)) edges_->add(end, waiter);
  }
}

}  // namespace weft::detail::profiling
