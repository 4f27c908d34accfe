#include "inspect/analysis/analysis.hpp"

#include <algorithm>
#include <utility>

#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {
namespace {

Percentiles percentiles(std::vector<Nanos> times) {
  sort_times(times);
  const auto rank = [&](std::size_t percent) { return times[rank_of(percent, times.size())]; };
  return {rank(50), rank(90), rank(99), times.back()};
}

void measure_steps(const Timeline& timeline, Analysis& analysis) {
  std::vector<bool> has_worked(timeline.threads.size());
  for (Index index = 0; index < analysis.graph.steps.size(); ++index) {
    const Step& step = analysis.graph.steps[index];
    if (step.span == none) continue;
    const unsigned slot = timeline.spans[step.span].slot;
    const Index thread = timeline.thread_index(slot);
    const Paused paused = timeline.paused.between(slot, step.begin, step.end);
    FrameFigures& frame = analysis.frames[step.frame];
    frame.preempted += paused.preempted;
    analysis.threads[thread].preempted += paused.preempted;
    if (is_scheduled(timeline.units[step.unit].kind)) {
      if (analysis.graph.needs[index].parts != 0) {
        frame.work += step.work;
        has_worked[thread] = true;
      }
      frame.busy[thread] += step.work;
      analysis.threads[thread].busy += step.work;
    } else if (slot == timeline.frame_slot) {
      frame.serial += step.work;
    }
  }
  for (Index index = 0; index < timeline.threads.size(); ++index) {
    const Thread& thread = timeline.threads[index];
    if (thread.worker || thread.slot == timeline.frame_slot || has_worked[index]) ++analysis.cores;
  }
}

// A zone on a plain thread goes on through its waits, and one in a job has a span for each stay.
void measure_idle_time(const Timeline& timeline, Analysis& analysis) {
  Nanos covered = 0;
  for (const Span& span : timeline.spans) {
    const Unit& zone = timeline.unit_of(span);
    if (!zone.idle) continue;
    const UnitId marker = timeline.frames[timeline.frame_at(span.begin)].marker;
    if (marker != none ? zone.parent != marker : span.slot != timeline.frame_slot) continue;
    const Index index = static_cast<Index>(&span - timeline.spans.data());
    const Nanos end = span.end + timeline.wait_after(index);
    for (covered = std::max(covered, span.begin); covered < end;) {
      const Index frame = timeline.frame_at(covered);
      const Nanos until = std::min(end, timeline.frames[frame].end);
      analysis.frames[frame].idle += until - std::exchange(covered, until);
    }
  }
}

void measure_threads(const Timeline& timeline, Analysis& analysis) {
  const auto of = [&](unsigned slot) -> ThreadFigures& {
    return analysis.threads[timeline.thread_index(slot)];
  };
  for (const Span& span : timeline.spans) {
    if (is_scheduled(timeline.unit_of(span).kind) && is_wait(span.ending)) ++of(span.slot).parks;
  }
  for (const Steal& steal : timeline.steals) ++of(steal.slot).steals;
  for (const Sleep& sleep : timeline.sleeps) of(sleep.slot).asleep += sleep.end - sleep.begin;
}

void simulate_frames(const Timeline& timeline, Analysis& analysis) {
  const StepGraph& graph = analysis.graph;
  const auto frames = static_cast<Index>(analysis.frames.size());
  Schedule schedule = simulate(timeline, graph, unlimited_cores);
  for (Index frame = 0; frame < frames; ++frame)
    analysis.frames[frame].path = critical_path(graph, schedule, frame);
  for (std::size_t machine = 0; machine < simulated_cores.size(); ++machine) {
    schedule = simulate(timeline, graph, simulated_cores[machine]);
    for (Index frame = 0; frame < frames; ++frame) {
      analysis.frames[frame].simulated[machine] = schedule.length_of(graph, frame);
      analysis.simulated[machine] += schedule.length_of(graph, frame);
    }
    if (simulated_cores[machine] == analysis.cores) analysis.undisturbed = std::move(schedule);
  }
  if (analysis.undisturbed.steps.empty())
    analysis.undisturbed = simulate(timeline, graph, std::max(analysis.cores, 1U));
  for (Index frame = 0; frame < frames; ++frame)
    analysis.frames[frame].undisturbed = analysis.undisturbed.length_of(graph, frame);
}

void add_up_frames(const Timeline& timeline, Analysis& analysis) {
  for (const FrameFigures& frame : analysis.frames) {
    analysis.work += frame.work;
    analysis.serial += frame.serial;
    analysis.idle += frame.idle;
    analysis.preempted += frame.preempted;
    analysis.critical += frame.path.length;
    analysis.undisturbed_time += frame.undisturbed + frame.idle;
  }
  std::vector<Nanos> lengths;
  lengths.reserve(timeline.frames.size());
  for (const Frame& frame : timeline.frames) lengths.push_back(frame.length());
  analysis.slowest_frame = static_cast<Index>(std::ranges::max_element(lengths) - lengths.begin());
  analysis.frame_time = percentiles(std::move(lengths));
}

std::vector<WaitFigures> measure_waits(const Timeline& timeline) {
  std::vector<Index> parks;
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    // A zone parks with its job, which is counted already.
    if (is_wait(span.ending) && timeline.unit_of(span).kind != Kind::zone) parks.push_back(index);
  }
  const auto group_of = [&](Index span) {
    return SortKey{static_cast<int>(timeline.spans[span].ending), timeline.spans[span].object};
  };
  sort_by(parks, group_of);

  std::vector<WaitFigures> waits;
  for (auto park = parks.begin(); park != parks.end();) {
    WaitFigures wait{.reason = timeline.spans[*park].ending, .object = timeline.spans[*park].object};
    std::vector<Share> waiters;
    const auto first = park;
    for (const SortKey group = group_of(*park); park != parks.end() && group_of(*park) == group; ++park) {
      waiters.push_back({timeline.unit_of(timeline.spans[*park]).name, timeline.wait_after(*park)});
      wait.total += waiters.back().time;
    }
    wait.count = std::ssize(waiters);
    wait.longest_waiter = add_up(std::move(waiters)).front().owner;
    wait.longest = *std::ranges::max_element(first, park, {}, [&](Index span) {
      return timeline.unit_of(timeline.spans[span]).name == wait.longest_waiter ? timeline.wait_after(span)
                                                                                : -1;
    });
    waits.push_back(wait);
  }
  sort_by(waits, [](const WaitFigures& wait) { return SortKey{-wait.total}; });
  return waits;
}

}  // namespace

Analysis::Analysis(const Timeline& timeline, StepGraph steps)
    : graph(std::move(steps)),
      frames(timeline.frames.size()),
      threads(timeline.threads.size()),
      waits(measure_waits(timeline)) {
  for (FrameFigures& frame : frames) frame.busy.resize(threads.size());
  measure_steps(timeline, *this);
  measure_idle_time(timeline, *this);
  measure_threads(timeline, *this);
  simulate_frames(timeline, *this);
  add_up_frames(timeline, *this);
  measure_names(timeline, *this);
}

}  // namespace weft::detail::profiling
