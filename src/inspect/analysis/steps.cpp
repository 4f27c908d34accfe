#include "inspect/analysis/steps.hpp"

#include <algorithm>
#include <utility>

#include "inspect/analysis/buckets.hpp"
#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {
namespace {

// By unit: when it needed something, or something needed it.
Buckets<Nanos> list_cuts(const Timeline& timeline) {
  Buckets<Nanos> cuts(timeline.units.size(), [&](const auto& add) {
    for (const Unit& unit : timeline.units) {
      if (unit.parent != none) add(unit.parent, unit.submitted);
    }
    for (const Edge& edge : timeline.causes) {
      add(edge.from, edge.at);
      add(edge.to, edge.until);
    }
    for (const LockUse& use : timeline.lock_uses) add(use.unit, use.time);
  });
  for (UnitId unit = 0; unit < timeline.units.size(); ++unit) std::ranges::sort(cuts[unit]);
  return cuts;
}

// Walks the spans in time order, keeping for each thread the stack of those that are open.
class StepCutter {
 public:
  StepCutter(const Timeline& timeline, std::vector<Step>& steps)
      : timeline_(&timeline), cuts_(list_cuts(timeline)), stacks_(timeline.threads.size()), steps_(&steps) {}

  void open(Index index) {
    const Span& span = timeline_->spans[index];
    Stack& stack = stacks_[timeline_->thread_index(span.slot)];
    close_until(stack, span.begin);
    Step step{.begin = span.begin, .end = span.end, .unit = span.unit, .span = index};
    if (!stack.empty()) {
      emit(stack.back(), span.begin);
      step.end = std::min(step.end, stack.back().end);
    }
    stack.push_back(step);
  }

  void finish() {
    for (Stack& stack : stacks_) close_until(stack, timeline_->end);
  }

 private:
  using Stack = std::vector<Step>;  // What remains of each open span.

  void close_until(Stack& stack, Nanos time) {
    while (!stack.empty() && stack.back().end <= time) {
      const Step inner = stack.back();
      stack.pop_back();
      emit(inner, inner.end);
      if (!stack.empty()) stack.back().begin = inner.end;
    }
  }

  void emit(Step step, Nanos end) {
    const std::span<const Nanos> cuts = cuts_[step.unit];
    const unsigned slot = timeline_->spans[step.span].slot;
    do {
      const auto cut = std::ranges::upper_bound(cuts, step.begin);
      step.frame = timeline_->frame_at(step.begin);
      step.end = std::min({end, timeline_->frames[step.frame].end, cut != cuts.end() ? *cut : end});
      step.work = step.end - step.begin - timeline_->paused.between(slot, step.begin, step.end).total();
      steps_->push_back(step);
      step.begin = step.end;
    } while (step.begin < end);
  }

  const Timeline* timeline_;
  Buckets<Nanos> cuts_;
  std::vector<Stack> stacks_;
  std::vector<Step>* steps_;
};

}  // namespace

std::vector<Step> cut_steps(const Timeline& timeline) {
  std::vector<Step> steps;
  StepCutter cutter(timeline, steps);
  for (Index span = 0; span < timeline.spans.size(); ++span) {
    if (timeline.unit_of(timeline.spans[span]).kind != Kind::zone) cutter.open(span);
  }
  cutter.finish();
  for (UnitId id = 0; id < timeline.units.size(); ++id) {
    const Nanos time = timeline.units[id].ready;
    if (timeline.units[id].junction && time >= timeline.begin && time <= timeline.end)
      steps.push_back({.begin = time, .end = time, .unit = id, .frame = timeline.frame_at(time)});
  }
  for (Index frame = 0; frame < timeline.frames.size(); ++frame)
    steps.push_back({.begin = timeline.frames[frame].end, .end = timeline.frames[frame].end, .frame = frame});
  // Of steps that begin together, the empty ones came first: a fork before the work that it forks.
  sort_by(steps, [](const Step& step) { return SortKey{step.frame, step.begin, step.end}; });
  return steps;
}

}  // namespace weft::detail::profiling
