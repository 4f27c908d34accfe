#include "inspect/analysis/analysis.hpp"

#include <algorithm>
#include <utility>

#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {
namespace {

// By nearest rank, so each percentile is a time that really occurred.
Percentiles percentiles(std::vector<Nanos> times) {
  sort_times(times);
  const auto rank = [&](std::size_t percent) { return times[(((times.size() * percent) + 99) / 100) - 1]; };
  return {rank(50), rank(90), rank(99), times.back()};
}

void measure_frames(const Timeline& timeline, Analysis& analysis) {
  const StepGraph& graph = analysis.graph;
  std::vector<Nanos> lengths;
  for (const FrameSteps& steps : graph.frames) {
    FrameFigures frame{.path = critical_path(graph, steps)};
    for (Index index = steps.first; index < steps.last; ++index) {
      const Step& step = graph.steps[index];
      if (is_scheduled(timeline.units[step.unit].kind)) {
        frame.work += step.length();
      } else if (timeline.spans[step.span].slot == timeline.frame_slot) {
        frame.serial += step.length();
      }
    }
    for (std::size_t machine = 0; machine < simulated_cores.size(); ++machine) {
      frame.simulated[machine] = simulate(graph, steps, simulated_cores[machine]);
      analysis.simulated[machine] += frame.simulated[machine];
    }
    analysis.work += frame.work;
    analysis.serial += frame.serial;
    analysis.critical += frame.path.length;
    lengths.push_back(timeline.frames[analysis.frames.size()].length());
    analysis.frames.push_back(std::move(frame));
  }
  analysis.slowest_frame =
      static_cast<Index>(std::max_element(lengths.begin(), lengths.end()) - lengths.begin());
  analysis.frame_time = percentiles(std::move(lengths));
}

void measure_threads(const Timeline& timeline, Analysis& analysis) {
  analysis.threads.resize(timeline.threads.size());
  const auto of = [&](unsigned slot) -> ThreadFigures& {
    return analysis.threads[timeline.thread_index(slot)];
  };
  for (const Step& step : analysis.graph.steps) {
    if (!is_scheduled(timeline.units[step.unit].kind)) continue;
    of(timeline.spans[step.span].slot).busy += step.length();
  }
  for (const Span& span : timeline.spans) {
    if (is_scheduled(timeline.unit_of(span).kind) && is_wait(span.ending)) ++of(span.slot).parks;
  }
  for (const Steal& steal : timeline.steals) ++of(steal.slot).steals;
  for (const Sleep& sleep : timeline.sleeps) of(sleep.slot).asleep += sleep.end - sleep.begin;
  for (const Thread& thread : timeline.threads) {
    if (thread.worker || thread.slot == timeline.frame_slot || of(thread.slot).busy > 0) ++analysis.cores;
  }
}

struct Run {
  UnitId unit = none;
  Index frame = 0;  // Of a plain thread's run.
  Nanos own = 0;
  Nanos waiting = 0;
  Nanos queued = 0;
  Nanos critical = 0;
};

std::vector<Run> measure_runs(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Run> runs;
  std::vector<Index> latest(timeline.units.size(), none);
  const auto run_of = [&](UnitId unit) -> Run& {
    if (latest[unit] == none) {
      latest[unit] = static_cast<Index>(runs.size());
      runs.push_back({.unit = unit});
    }
    return runs[latest[unit]];
  };
  for (const Step& step : analysis.graph.steps) {
    if (timeline.units[step.unit].kind == Kind::thread && latest[step.unit] != none) {
      if (run_of(step.unit).frame != step.frame) latest[step.unit] = none;
    }
    run_of(step.unit).frame = step.frame;
    run_of(step.unit).own += step.length();
  }
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const Unit& unit = timeline.unit_of(span);
    Run& run = run_of(span.unit);
    if (unit.kind == Kind::zone) run.own += span.end - span.begin;
    run.waiting += timeline.wait_after(index);
    if (index == timeline.first_span[span.unit] && unit.ready >= timeline.begin) {
      run.queued = std::max<Nanos>(span.begin - unit.ready, 0);
    }
  }
  for (const FrameFigures& frame : analysis.frames) {
    for (const PathStep& on : frame.path.steps)
      run_of(analysis.graph.steps[on.step].unit).critical += on.time;
  }
  return runs;
}

std::vector<NameFigures> measure_names(const Timeline& timeline, const Analysis& analysis) {
  const auto group_of = [&](const Run& run) {
    return SortKey{timeline.units[run.unit].name, static_cast<int>(timeline.units[run.unit].kind)};
  };
  std::vector<Run> runs = measure_runs(timeline, analysis);
  sort_by(runs, group_of);

  std::vector<NameFigures> names;
  for (auto run = runs.begin(); run != runs.end();) {
    NameFigures name{.name = timeline.units[run->unit].name, .kind = timeline.units[run->unit].kind};
    std::vector<Nanos> times;
    for (const SortKey group = group_of(*run); run != runs.end() && group_of(*run) == group; ++run) {
      name.items += timeline.units[run->unit].items;
      name.total += run->own;
      name.waiting += run->waiting;
      name.queued += run->queued;
      name.critical += run->critical;
      times.push_back(run->own);
    }
    name.count = std::ssize(times);
    name.time = percentiles(std::move(times));
    names.push_back(name);
  }
  sort_by(names, [](const NameFigures& name) { return SortKey{-name.total}; });
  return names;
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
    for (const SortKey group = group_of(*park); park != parks.end() && group_of(*park) == group; ++park) {
      waiters.push_back({timeline.unit_of(timeline.spans[*park]).name, timeline.wait_after(*park)});
      wait.total += waiters.back().time;
    }
    wait.count = std::ssize(waiters);
    wait.longest_waiter = add_up(std::move(waiters)).front().owner;
    waits.push_back(wait);
  }
  sort_by(waits, [](const WaitFigures& wait) { return SortKey{-wait.total}; });
  return waits;
}

}  // namespace

Analysis::Analysis(const Timeline& timeline) : graph(timeline), waits(measure_waits(timeline)) {
  measure_frames(timeline, *this);
  measure_threads(timeline, *this);
  names = measure_names(timeline, *this);
}

}  // namespace weft::detail::profiling
