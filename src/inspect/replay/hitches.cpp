#include "inspect/replay/hitches.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail::profiling {

bool Hitches::has_room_for(Nanos length) const {
  const std::lock_guard lock(mutex_);
  return lengths_.size() < limit_ || std::ranges::any_of(lengths_, [&](Nanos kept) { return kept < length; });
}

void Hitches::add(Nanos length, Tape tape) {
  const std::lock_guard lock(mutex_);
  lengths_.push_back(length);
  tapes_.push_back(std::move(tape));
  if (lengths_.size() <= limit_) return;
  const auto shortest = std::ranges::min_element(lengths_);
  tapes_.erase(tapes_.begin() + (shortest - lengths_.begin()));
  lengths_.erase(shortest);
}

std::vector<Tape> Hitches::take() {
  const std::lock_guard lock(mutex_);
  lengths_.clear();
  return std::exchange(tapes_, {});
}

}  // namespace weft::detail::profiling
