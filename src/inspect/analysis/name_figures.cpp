#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "inspect/analysis/analysis.hpp"
#include "inspect/text/sorting.hpp"

namespace weft::detail::profiling {
namespace {

struct Run {
  UnitId unit = none;
  Index span = none;  // Its first.
  Index frame = 0;
  Nanos own = 0;
};

Nanos time_in_zone(const Timeline& timeline, const Span& span, Nanos begin, Nanos end) {
  return end - begin - timeline.paused.between(span.slot, begin, end).preempted;
}

std::vector<Run> list_runs(const Timeline& timeline, const StepGraph& graph) {
  std::vector<Run> runs;
  std::vector<Index> latest(timeline.units.size(), none);
  const auto add = [&](Index span, Index frame, Nanos time) {
    const UnitId unit = timeline.spans[span].unit;
    if (latest[unit] == none ||
        (timeline.units[unit].kind == Kind::thread && runs[latest[unit]].frame != frame)) {
      latest[unit] = static_cast<Index>(runs.size());
      runs.push_back({unit, span, frame});
    }
    runs[latest[unit]].own += time;
  };
  for (const Step& step : graph.steps) {
    if (step.span != none) add(step.span, step.frame, step.work);
  }
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (timeline.unit_of(span).kind == Kind::zone)
      add(index, timeline.frame_at(span.begin), time_in_zone(timeline, span, span.begin, span.end));
  }
  return runs;
}

// Gives each unit's place in `names`.
std::vector<Index> list_names(const Timeline& timeline, Analysis& analysis) {
  const auto name_of = [&](UnitId unit) {
    return std::pair(timeline.units[unit].name, timeline.units[unit].kind);
  };
  std::vector<Run> runs = list_runs(timeline, analysis.graph);
  sort_by(runs, [&](const Run& run) {
    return SortKey{name_of(run.unit).first, static_cast<int>(name_of(run.unit).second), run.own};
  });
  for (auto first = runs.begin(); first != runs.end();) {
    const auto last = std::find_if(first, runs.end(),
                                   [&](const Run& run) { return name_of(run.unit) != name_of(first->unit); });
    const std::span<const Run> same(std::exchange(first, last), last);
    NameFigures name{
        .name = name_of(same[0].unit).first, .kind = name_of(same[0].unit).second, .count = std::ssize(same)};
    for (const Run& run : same) {
      name.items += timeline.units[run.unit].items;
      name.total += run.own;
    }
    const auto ranked = [&](std::size_t percent) -> const Run& {
      return same[rank_of(percent, same.size())];
    };
    name.time = {ranked(50).own, ranked(90).own, ranked(99).own, same.back().own};
    name.longest = same.back().span;
    name.longest_frame = same.back().frame;
    name.median = ranked(50).span;
    analysis.names.push_back(name);
  }
  sort_by(analysis.names, [](const NameFigures& name) { return SortKey{-name.total}; });

  std::map<std::pair<NameId, Kind>, Index> places;
  for (Index place = 0; place < analysis.names.size(); ++place)
    places[{analysis.names[place].name, analysis.names[place].kind}] = place;
  std::vector<Index> place_of(timeline.units.size(), none);
  analysis.own_time.resize(timeline.units.size());
  for (const Run& run : runs) {
    place_of[run.unit] = places[name_of(run.unit)];
    analysis.own_time[run.unit] += run.own;
  }
  return place_of;
}

void merge_shares(std::vector<NameShare>& shares) {
  sort_by(shares, [](const NameShare& share) { return SortKey{share.name}; });
  std::vector<NameShare> merged;
  for (const NameShare& share : shares) {
    if (share.time == 0 && share.critical == 0) continue;
    if (merged.empty() || merged.back().name != share.name) merged.push_back({share.name});
    merged.back().time += share.time;
    merged.back().critical += share.critical;
  }
  shares = std::move(merged);
}

}  // namespace

void measure_names(const Timeline& timeline, Analysis& analysis) {
  const std::vector<Index> place_of = list_names(timeline, analysis);
  const auto add_share = [&](Index frame, const NameShare& share) {
    std::vector<NameShare>& shares = analysis.frames[frame].shares;
    if (shares.empty() || shares.back().name != share.name) shares.push_back({share.name});
    shares.back().time += share.time;
    shares.back().critical += share.critical;
    analysis.names[share.name].critical += share.critical;
  };
  for (const Step& step : analysis.graph.steps) {
    if (step.span != none) add_share(step.frame, {place_of[step.unit], step.work});
  }
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const Unit& unit = timeline.unit_of(span);
    NameFigures& name = analysis.names[place_of[span.unit]];
    name.waiting += timeline.wait_after(index);
    if (index == timeline.first_span[span.unit] && unit.ready >= timeline.begin)
      name.queued += std::max<Nanos>(span.begin - unit.ready, 0);
    for (Nanos begin = span.begin; unit.kind == Kind::zone && begin < span.end;) {
      const Index frame = timeline.frame_at(begin);
      const Nanos end = std::min(span.end, timeline.frames[frame].end);
      add_share(frame, {place_of[span.unit], time_in_zone(timeline, span, std::exchange(begin, end), end)});
    }
  }
  for (Index frame = 0; frame < analysis.frames.size(); ++frame) {
    for (const PathStep& on : analysis.frames[frame].path.steps)
      add_share(frame, {.name = place_of[analysis.graph.steps[on.step].unit], .critical = on.time});
    merge_shares(analysis.frames[frame].shares);
  }
}

}  // namespace weft::detail::profiling
