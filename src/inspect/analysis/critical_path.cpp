#include "inspect/analysis/critical_path.hpp"

#include <algorithm>

namespace weft::detail::profiling {
namespace {

bool runs_on(const StepGraph& graph, const PathStep& before, const PathStep& next) {
  const Step &last = graph.steps[before.last], &step = graph.steps[next.step];
  return last.span == step.span && last.end == step.begin && before.start + before.time == next.start &&
         graph.needs[next.step].takes == none &&
         graph.needs[next.step].parts == graph.needs[before.step].parts;
}

}  // namespace

CriticalPath critical_path(const StepGraph& graph, const Schedule& schedule, Index frame) {
  CriticalPath path{.length = schedule.length_of(graph, frame), .steps = {}};
  const Scheduled& end = schedule.steps[graph.frames[frame].end];
  const Nanos begin = end.end - path.length;
  std::vector<Index> chain;
  for (Index step = end.cause; step != none && schedule.steps[step].end > begin;
       step = schedule.steps[step].cause) {
    if (graph.steps[step].span != none) chain.push_back(step);
  }

  std::ranges::reverse(chain);
  for (const Index index : chain) {
    const Step& step = graph.steps[index];
    const Scheduled& scheduled = schedule.steps[index];
    const Nanos start = std::max(scheduled.begin, begin);
    PathStep on{index, index, step.end - step.begin, start - begin, scheduled.end - start};
    if (scheduled.link != nullptr) {
      on.resource = scheduled.link->resource;
      on.writes = scheduled.link->writes;
    } else {
      on.waited_for_lock = scheduled.cause != none && graph.needs[index].takes != none;
    }
    if (path.steps.empty() || !runs_on(graph, path.steps.back(), on)) {
      path.steps.push_back(on);
    } else {
      path.steps.back().last = on.step;
      path.steps.back().progress += on.progress;
      path.steps.back().time += on.time;
    }
  }
  return path;
}

}  // namespace weft::detail::profiling
