#include "inspect/analysis/step_graph.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {
namespace {

constexpr Nanos smallest_part = 2'000;     // Handing less than this to another core gains nothing.
constexpr Nanos most_parts = 64;           // The largest machine simulated.
constexpr Nanos release_latency = 50'000;  // Ready this long after every known cause, a job had another.

// Lists of steps, one for each unit, in time order.
class StepsByUnit {
 public:
  template <std::predicate<const Step&> Filter>
  StepsByUnit(const std::vector<Step>& steps, std::size_t units, Filter keep) : first_(units + 1) {
    for (const Step& step : steps) first_[step.unit] += keep(step) ? 1U : 0U;
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    lists_.resize(first_.back());
    for (auto step = static_cast<Index>(steps.size()); step-- > 0;) {
      if (keep(steps[step])) lists_[--first_[steps[step].unit]] = step;
    }
  }

  std::span<const Index> operator[](UnitId unit) const {
    return std::span(lists_).subspan(first_[unit], first_[unit + 1] - first_[unit]);
  }

 private:
  std::vector<Index> first_;
  std::vector<Index> lists_;
};

class Linker {
 public:
  Linker(const Timeline& timeline, StepGraph& graph)
      : timeline_(&timeline),
        graph_(&graph),
        steps_of_(graph.steps, timeline.units.size(), [](const Step&) { return true; }),
        joins_of_(graph.steps, timeline.units.size(),
                  [](const Step& step) { return step.after == Step::After::jobs; }),
        latest_cause_(graph.steps.size(), unknown_time) {}

  void link_edges() {
    for (const Edge& edge : timeline_->edges) {
      const Index from = step_at(edge.from, edge.at);
      if (from != none) link(from, first_after(steps_of_[edge.to], from, edge.at), edge.at, edge.resource);
    }
  }

  void link_forks() {
    for (UnitId id = 0; id < timeline_->units.size(); ++id) {
      const Unit& unit = timeline_->units[id];
      if (unit.parent == none || steps_of_[id].empty()) continue;
      const Index first = steps_of_[id].front();
      const Nanos begin = step(first).begin;
      const Nanos time = unit.submitted == unknown_time ? begin : std::min(unit.submitted, begin);
      link(step_at(unit.parent, time, first), first, time);
    }
  }

  // A counter does not know who will wait for it, so joins are inferred: a job is taken to be joined by the
  // first wait for jobs that ends after it, in its nearest ancestor that has one.
  void link_joins() {
    std::vector<UnitId> ancestor(timeline_->units.size());
    for (UnitId id = 0; id < ancestor.size(); ++id) ancestor[id] = timeline_->units[id].parent;
    std::vector<UnitId> passed;
    for (const Index last : last_steps_by_end()) {
      const Unit& unit = timeline_->units[step(last).unit];
      const Nanos time = step(last).end;
      if (unit.kind == Kind::loop_piece || unit.kind == Kind::join_arm) {
        link(last, first_after(steps_of_[unit.parent], last, time), time);
        continue;
      }
      // An ancestor with no wait left has none for later jobs either, so it is passed over for good.
      UnitId joiner = unit.parent;
      while (joiner != none && first_after(joins_of_[joiner], last, time) == none) {
        passed.push_back(joiner);
        joiner = std::exchange(ancestor[joiner], none);
      }
      for (const UnitId id : passed) ancestor[id] = joiner;
      passed.clear();
      if (joiner != none) link(last, first_after(joins_of_[joiner], last, time), time);
    }
  }

  // Comes last: a wait that no other link explains keeps its recorded length.
  void link_sequences() {
    for (UnitId id = 0; id < timeline_->units.size(); ++id) {
      Index previous = none;
      for (const Index current : steps_of_[id]) {
        if (previous == none) {
          start(current);
        } else {
          go_on(previous, current);
        }
        previous = current;
      }
    }
  }

 private:
  [[nodiscard]] const Step& step(Index index) const { return graph_->steps[index]; }

  // The unit's last step to begin by `time`, among those before `limit`.
  [[nodiscard]] Index step_at(UnitId unit, Nanos time, Index limit = none) const {
    const std::span<const Index> list = steps_of_[unit];
    const auto after = std::partition_point(
        list.begin(), list.end(), [&](Index index) { return index < limit && step(index).begin <= time; });
    return after == list.begin() ? none : *(after - 1);
  }

  [[nodiscard]] Index first_after(std::span<const Index> list, Index from, Nanos time) const {
    const auto found = std::partition_point(
        list.begin(), list.end(), [&](Index index) { return index <= from || step(index).begin < time; });
    return found == list.end() ? none : *found;
  }

  [[nodiscard]] std::vector<Index> last_steps_by_end() const {
    std::vector<Index> lasts;
    for (UnitId id = 0; id < timeline_->units.size(); ++id) {
      const Unit& unit = timeline_->units[id];
      if (unit.parent == none || steps_of_[id].empty()) continue;
      const bool part_of_caller = unit.kind == Kind::loop_piece || unit.kind == Kind::join_arm;
      const bool finished = timeline_->spans[timeline_->last_span[id]].ending == Ending::finished;
      if (finished && (part_of_caller || !unit.background)) lasts.push_back(steps_of_[id].back());
    }
    sort_by(lasts, [&](Index index) { return SortKey{step(index).end, index}; });
    return lasts;
  }

  void link(Index from, Index to, Nanos time, NameId resource = unnamed) {
    if (from == none || to == none || step(from).frame != step(to).frame) return;
    const Nanos progress = std::min(time, step(from).end) - step(from).begin;
    graph_->links.push_back({.from = from, .to = to, .progress = progress, .resource = resource});
    latest_cause_[to] = std::max(latest_cause_[to], time);
  }

  void hold_until(Index index, Nanos time) {
    graph_->release[index] = std::max<Nanos>(time - timeline_->frames[step(index).frame].begin, 0);
  }

  void start(Index first) {
    const Nanos ready = std::min(timeline_->units[step(first).unit].ready, step(first).begin);
    const Nanos cause = latest_cause_[first];
    if (cause == unknown_time || ready > cause + release_latency) hold_until(first, ready);
  }

  void go_on(Index previous, Index current) {
    const Step& before = step(previous);
    const Step& now = step(current);
    const bool explained =
        !now.waited || now.after == Step::After::yield || latest_cause_[current] >= before.end;
    if (before.frame != now.frame) {
      if (latest_cause_[current] == unknown_time) hold_until(current, now.begin);
      return;
    }
    const Nanos delay = explained ? 0 : std::max<Nanos>(now.begin - before.end, 0);
    graph_->links.push_back({.from = previous, .to = current, .progress = before.length(), .delay = delay});
  }

  const Timeline* timeline_;
  StepGraph* graph_;
  StepsByUnit steps_of_;
  StepsByUnit joins_of_;
  std::vector<Nanos> latest_cause_;  // By step: the recorded time of its latest link from another unit.
};

Index count_parts(const Timeline& timeline, const Step& step) {
  const Unit& unit = timeline.units[step.unit];
  // Another plain thread may well be blocked in the OS, which a recording cannot see.
  if (unit.kind == Kind::thread) return timeline.spans[step.span].slot == timeline.frame_slot ? 1 : 0;
  if (unit.kind != Kind::loop_piece) return 1;
  const std::int64_t by_time = std::min(step.length() / smallest_part, most_parts);
  const std::int64_t by_grain = unit.items / std::max<std::int64_t>(unit.grain, 1);
  return static_cast<Index>(std::max<std::int64_t>(std::min(by_time, by_grain), 1));
}

std::vector<FrameSteps> group_by_frame(const Timeline& timeline, const std::vector<Step>& steps) {
  std::vector<FrameSteps> frames(timeline.frames.size());
  for (Index index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    FrameSteps& frame = frames[step.frame];
    if (frame.first == frame.last) frame.first = index;
    frame.last = index + 1;
    if (step.end == timeline.frames[step.frame].end && timeline.units[step.unit].kind == Kind::thread &&
        timeline.spans[step.span].slot == timeline.frame_slot) {
      frame.sink = index;
    }
  }
  return frames;
}

}  // namespace

StepGraph::StepGraph(const Timeline& timeline)
    : steps(cut_steps(timeline)),
      frames(group_by_frame(timeline, steps)),
      release(steps.size()),
      first_link(steps.size() + 1) {
  parts.reserve(steps.size());
  for (const Step& step : steps) parts.push_back(count_parts(timeline, step));

  Linker linker(timeline, *this);
  linker.link_edges();
  linker.link_forks();
  linker.link_joins();
  linker.link_sequences();

  sort_by(links, [](const Link& link) { return SortKey{link.from}; });
  for (const Link& link : links) ++first_link[link.from + 1];
  std::partial_sum(first_link.begin(), first_link.end(), first_link.begin());
}

}  // namespace weft::detail::profiling
