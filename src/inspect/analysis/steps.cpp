#include "inspect/analysis/steps.hpp"

#include <algorithm>
#include <utility>

#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {
namespace {

Step::After after_wait(Ending ending) {
  switch (ending) {
    case Ending::loop: return Step::After::loop;
    case Ending::counter:
    case Ending::job: return Step::After::jobs;
    case Ending::yield: return Step::After::yield;
    default: return Step::After::other_wait;
  }
}

// Walks the spans in time order, keeping for each thread the stack of those that are open.
class StepCutter {
 public:
  explicit StepCutter(const Timeline& timeline)
      : timeline_(&timeline), stacks_(timeline.threads.size()), endings_(timeline.units.size()) {}

  void open(Index index) {
    const Span& span = timeline_->spans[index];
    Stack& stack = stacks_[timeline_->thread_index(span.slot)];
    close_until(stack, span.begin);
    Step step{.begin = span.begin, .end = span.end, .unit = span.unit, .span = index};
    if (!stack.empty()) {
      emit(stack.back(), span.begin);
      step.end = std::min(step.end, stack.back().end);
    }
    const Ending previous = std::exchange(endings_[span.unit], span.ending);
    step.waited = is_wait(previous);
    if (step.waited) step.after = after_wait(previous);
    stack.push_back(step);
  }

  std::vector<Step> finish() {
    for (Stack& stack : stacks_) close_until(stack, timeline_->end);
    // Of steps that begin together, the empty ones came first: a fork before the work that it forks.
    sort_by(steps_, [](const Step& step) { return SortKey{step.frame, step.begin, step.end}; });
    return std::move(steps_);
  }

 private:
  using Stack = std::vector<Step>;  // What remains of each open span.

  void close_until(Stack& stack, Nanos time) {
    while (!stack.empty() && stack.back().end <= time) {
      const Step inner = stack.back();
      stack.pop_back();
      emit(inner, inner.end);
      if (stack.empty()) break;
      const Kind kind = timeline_->units[inner.unit].kind;
      stack.back().begin = inner.end;
      stack.back().waited = false;
      stack.back().after =
          kind == Kind::loop_piece || kind == Kind::join_arm ? Step::After::loop : Step::After::jobs;
    }
  }

  void emit(Step step, Nanos end) {
    for (step.frame = timeline_->frame_at(step.begin);; ++step.frame) {
      step.end = std::min(end, timeline_->frames[step.frame].end);
      steps_.push_back(step);
      if (step.end == end) return;
      step.begin = step.end;
      step.after = Step::After::nothing;
      step.waited = false;
    }
  }

  const Timeline* timeline_;
  std::vector<Stack> stacks_;
  std::vector<Ending> endings_;  // By unit: how its latest span ended.
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> cut_steps(const Timeline& timeline) {
  StepCutter cutter(timeline);
  for (Index span = 0; span < timeline.spans.size(); ++span) {
    if (timeline.unit_of(timeline.spans[span]).kind != Kind::zone) cutter.open(span);
  }
  return cutter.finish();
}

}  // namespace weft::detail::profiling
