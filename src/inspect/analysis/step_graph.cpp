#include "inspect/analysis/step_graph.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail::profiling {
namespace {

constexpr Nanos smallest_part = 2'000;  // Handing less than this to another core gains nothing.

class StepsByUnit {
 public:
  StepsByUnit(const Timeline& timeline, const std::vector<Step>& steps)
      : steps_(&steps), lists_(timeline.units.size(), [&](const auto& add) {
          for (Index step = 0; step < steps.size(); ++step) {
            if (steps[step].unit != none) add(steps[step].unit, step);
          }
        }) {}

  /// In time order.
  std::span<const Index> operator[](UnitId unit) const { return lists_[unit]; }

  [[nodiscard]] Index last_ended_by(UnitId unit, Nanos time) const {
    const std::span<const Index> list = lists_[unit];
    const auto after =
        std::ranges::partition_point(list, [&](Index step) { return (*steps_)[step].end <= time; });
    return after == list.begin() ? none : after[-1];
  }

  /// Among those from `least` on.
  [[nodiscard]] Index first_begun_from(UnitId unit, Nanos time, Index least = 0) const {
    const std::span<const Index> list = lists_[unit];
    const auto found = std::ranges::partition_point(
        list, [&](Index step) { return step < least || (*steps_)[step].begin < time; });
    return found == list.end() ? none : *found;
  }

 private:
  const std::vector<Step>* steps_;
  Buckets<Index> lists_;
};

class Linker {
 public:
  Linker(const Timeline& timeline, const StepGraph& graph, const StepsByUnit& steps_of)
      : timeline_(&timeline), graph_(&graph), steps_of_(&steps_of), has_cause_(graph.steps.size()) {}

  Buckets<Link> link_all() && {
    for (UnitId unit = 0; unit < timeline_->units.size(); ++unit) link_unit(unit);
    for (const Edge& edge : timeline_->causes) link_edge(edge);
    for (Index frame = 0; frame < graph_->frames.size(); ++frame) link_frame(frame);
    return {graph_->steps.size(), [&](const auto& add) {
              for (const auto& [from, link] : links_) add(from, link);
            }};
  }

 private:
  void link(Index from, const Link& link) {
    if (from == none || link.to == none || link.to <= from) return;
    links_.emplace_back(from, link);
    has_cause_[link.to] = true;
  }

  // A wait takes no time by itself. If it had to, an edge says so.
  void link_unit(UnitId id) {
    const Unit& unit = timeline_->units[id];
    const std::span<const Index> steps = (*steps_of_)[id];
    if (steps.empty()) return;
    if (unit.parent != none) {
      const Nanos begin = graph_->steps[steps.front()].begin;
      const Nanos time = unit.submitted == unknown_time ? begin : std::min(unit.submitted, begin);
      link(steps_of_->last_ended_by(unit.parent, time), {.to = steps.front()});
    }
    for (std::size_t next = 1; next < steps.size(); ++next) link(steps[next - 1], {.to = steps[next]});
  }

  void link_edge(const Edge& edge) {
    const Index from = steps_of_->last_ended_by(edge.from, edge.at);
    if (from == none) return;
    const Index to = steps_of_->first_begun_from(edge.to, std::max(edge.until, edge.at), from + 1);
    link(from, {edge.delay, to, edge.resource, edge.writes});
  }

  // What has no known cause begins with its frame. A frame ends where it was marked; or, if that is not
  // known, when all its work has.
  void link_frame(Index frame) {
    const auto [first, end] = graph_->frames[frame];
    const Index previous_end = frame > 0 ? graph_->frames[frame - 1].end : none;
    const Index last = marking_step(frame);
    for (Index step = first; step < end; ++step) {
      if (!has_cause_[step]) link(previous_end, {.to = step});
      const Needs& needs = graph_->needs[step];
      if (last == none && needs.parts != 0 && !needs.is_background) link(step, {.to = end});
    }
    link(last, {.to = end});
    link(previous_end, {.to = end});
  }

  [[nodiscard]] Index marking_step(Index frame) const {
    const Frame& times = timeline_->frames[frame];
    if (times.marker != none) return steps_of_->last_ended_by(times.marker, times.end);
    for (Index index = graph_->frames[frame].end; index-- > graph_->frames[frame].first;) {
      const Step& step = graph_->steps[index];
      if (step.span != none && step.end == times.end && timeline_->is_frames_thread(step.span)) return index;
    }
    return none;
  }

  const Timeline* timeline_;
  const StepGraph* graph_;
  const StepsByUnit* steps_of_;
  std::vector<std::pair<Index, Link>> links_;
  std::vector<bool> has_cause_;
};

Needs needs_of(const Timeline& timeline, const Step& step, const Step* previous) {
  const Unit& unit = timeline.units[step.unit];
  if (unit.junction || (unit.blocking && unit.kind == Kind::job)) return {};
  const Span& span = timeline.spans[step.span];
  Needs needs{.parts = 1, .is_background = unit.background && !span.bound};
  if (unit.kind == Kind::thread || span.bound) needs.thread = timeline.thread_index(span.slot);
  // The other plain threads are the program's own affair, as other programs are.
  if (unit.kind == Kind::thread && !timeline.is_frames_thread(step.span)) needs.parts = 0;
  if (unit.kind == Kind::loop_piece) {
    const std::int64_t by_grain = unit.items / std::max<std::int64_t>(unit.grain, 1);
    needs.parts =
        static_cast<Index>(std::clamp<std::int64_t>(std::min(step.work / smallest_part, by_grain), 1, none));
  }
  const bool runs_on = previous != nullptr && previous->span == step.span;
  if (needs.is_background && !runs_on) {
    needs.urgency = Needs::Urgency::background;
  } else if (previous != nullptr || needs.thread != none) {
    needs.urgency = Needs::Urgency::under_way;
  }
  return needs;
}

std::vector<Needs> list_needs(const Timeline& timeline, const std::vector<Step>& steps,
                              const StepsByUnit& steps_of) {
  std::vector<Needs> needs(steps.size());
  for (UnitId unit = 0; unit < timeline.units.size(); ++unit) {
    const Step* previous = nullptr;
    for (const Index step : steps_of[unit])
      needs[step] = needs_of(timeline, steps[step], std::exchange(previous, &steps[step]));
  }
  for (Index index = 0; index < timeline.lock_uses.size(); ++index) {
    const LockUse& use = timeline.lock_uses[index];
    const Index step = use.taken > 0 ? steps_of.first_begun_from(use.unit, use.time)
                                     : steps_of.last_ended_by(use.unit, use.time);
    if (step != none) (use.taken > 0 ? needs[step].takes : needs[step].gives) = index;
  }
  // What a loop does under a lock cannot be spread.
  for (UnitId unit = 0; unit < timeline.units.size(); ++unit) {
    const auto is_lock = [&](Index use) {
      return use != none && timeline.locks[timeline.lock_uses[use].lock].kind != Ending::channel;
    };
    int held = 0;
    for (const Index step : steps_of[unit]) {
      held += is_lock(needs[step].takes) ? 1 : 0;
      if (held > 0) needs[step].parts = std::min<Index>(needs[step].parts, 1);
      held -= held > 0 && is_lock(needs[step].gives) ? 1 : 0;
    }
  }
  return needs;
}

}  // namespace

StepGraph::StepGraph(const Timeline& timeline) : steps(cut_steps(timeline)) {
  for (Index step = 0; step < steps.size(); ++step) {
    if (steps[step].unit == none) frames.push_back({frames.empty() ? 0 : frames.back().end + 1, step});
  }
  const StepsByUnit steps_of(timeline, steps);
  needs = list_needs(timeline, steps, steps_of);
  links = Linker(timeline, *this, steps_of).link_all();
}

}  // namespace weft::detail::profiling
