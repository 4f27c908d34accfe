#include "inspect/analysis/pauses.hpp"

#include <algorithm>

#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {

PauseIndex::PauseIndex(std::span<const Pause> pauses) {
  struct Border {
    const Pause* pause = nullptr;
    bool begins = false;
    [[nodiscard]] Nanos time() const { return begins ? pause->begin : pause->end; }
  };
  std::vector<Border> borders;
  for (const Pause& pause : pauses) {
    if (pause.begin < pause.end) borders.insert(borders.end(), {{&pause, true}, {&pause, false}});
  }
  sort_by(borders, [](const Border& border) { return SortKey{border.pause->slot, border.time()}; });

  std::map<Pause::Cause, int> open;
  for (const Border& border : borders) {
    std::vector<Change>& changes = changes_[border.pause->slot];
    open[border.pause->cause] += border.begins ? 1 : -1;
    Change change{border.time(), until(changes, border.time())};
    if (open[Pause::Cause::preempted] > 0) change.counts = &Paused::preempted;
    if (open[Pause::Cause::waiting] > 0) change.counts = &Paused::waiting;
    if (open[Pause::Cause::idle] > 0) change.counts = &Paused::idle;
    changes.push_back(change);
  }
}

Paused PauseIndex::until(const std::vector<Change>& changes, Nanos time) {
  const auto next = std::ranges::upper_bound(changes, time, {}, &Change::time);
  if (next == changes.begin()) return {};
  const Change& last = next[-1];
  Paused paused = last.before;
  if (last.counts != nullptr) paused.*last.counts += time - last.time;
  return paused;
}

Paused PauseIndex::between(unsigned slot, Nanos begin, Nanos end) const {
  const auto found = changes_.find(slot);
  if (found == changes_.end()) return {};
  const Paused first = until(found->second, begin), last = until(found->second, end);
  return {last.idle - first.idle, last.waiting - first.waiting, last.preempted - first.preempted};
}

}  // namespace weft::detail::profiling
