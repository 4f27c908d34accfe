#include "inspect/analysis/advice.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

constexpr Nanos small_job = 1'000;
constexpr Nanos scheduling_cost = 100;  // Of one job, roughly. Decides whether small jobs matter.

// Judged by p90, not the median: half of a tree of joins does nothing but fork, however large its leaves.
std::vector<Advice> advise_on_small_jobs(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> advice;
  for (const NameFigures& name : analysis.names) {
    const Nanos cost = name.count * scheduling_cost;
    if (!is_scheduled(name.kind) || name.time.p90 >= small_job || name.count < 100) continue;
    if (!is_share(cost, 1, analysis.undisturbed_time)) continue;
    const std::int64_t batch = worthwhile_job / std::max<Nanos>(name.time.p90, 10);
    const std::int64_t items = batch * std::max<std::int64_t>(name.items / name.count, 1);
    const auto grain = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(items)));
    std::string_view remedy = "Batch them, or use parallel_for with";
    if (name.kind == Kind::loop_piece) remedy = "Try";
    if (name.kind == Kind::join_arm) remedy = "Stop splitting sooner: try";
    advice.push_back(
        {Advice::Topic::too_small, name.name, cost,
         concat({quoted_name(timeline.names[name.name]),
                 " is too small to pay for its scheduling: ", count_text(name.count, to_text(name.kind)),
                 " with a median of ", duration_text(name.time.p50), ". ", remedy, " a grain of ",
                 number_text(grain), name.kind == Kind::join_arm ? " of today's leaves." : "."}),
         name.median});
  }
  return advice;
}

std::vector<Advice> advise_on_serial_code(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> advice;
  for (const NameFigures& name : analysis.names) {
    if (name.kind != Kind::thread || analysis.work == 0 ||
        !is_share(name.critical, 50, analysis.undisturbed_time))
      continue;
    advice.push_back({Advice::Topic::serial, name.name, name.critical,
                      concat({quoted_name(timeline.names[name.name]), " spends ",
                              frame_share_text(timeline, name.critical),
                              " on the critical path outside any job, which no number of cores shortens. "
                              "Move that work into jobs;"
                              " a Zone shows where it goes. If it is waiting for the display or for input, "
                              "put that in an IdleZone."}),
                      name.longest});
  }
  return advice;
}

std::vector<Advice> advise_on_preemption(const Timeline& timeline, const Analysis& analysis) {
  const Nanos in_slowest = analysis.frames[analysis.slowest_frame].preempted;
  const bool is_usual =
      is_share(analysis.preempted, 10, analysis.work + analysis.serial + analysis.preempted);
  if (!is_usual && !explains_hitch(timeline, analysis, analysis.slowest_frame, in_slowest)) return {};
  const Step* worst = nullptr;
  Nanos longest = 0;
  for (const Step& step : analysis.graph.steps) {
    if (step.span == none || (!is_usual && step.frame != analysis.slowest_frame)) continue;
    const Nanos time =
        timeline.paused.between(timeline.spans[step.span].slot, step.begin, step.end).preempted;
    if (time > std::exchange(longest, std::max(longest, time))) worst = &step;
  }
  const NameId victim = timeline.units[worst->unit].name;
  return {
      {Advice::Topic::preemption, victim, analysis.preempted / std::max(analysis.cores, 1U),
       concat(
           {"The OS gave the cores of running code to other threads for ",
            is_usual ? frame_share_text(timeline, analysis.preempted)
                     : concat({duration_text(in_slowest), " in the slowest frame"}),
            ", and held up ", quoted_name(timeline.names[victim]), " for ", duration_text(longest),
            ". Leave a core for each busy thread of your own (Config::workers), and close other programs."}),
       worst->span}};
}

void put_most_costly_first(std::vector<Advice>& advice) {
  sort_by(advice, [](const Advice& piece) { return SortKey{-piece.cost}; });
}

}  // namespace

std::string frame_share_text(const Timeline& timeline, Nanos total) {
  return concat(
      {duration_text(total / timeline.frame_count()), timeline.frame_count() > 1 ? " a frame" : ""});
}

// A hitch costs little on average, but it is what a player sees.
bool explains_hitch(const Timeline& timeline, const Analysis& analysis, Index frame, Nanos time) {
  const Nanos usual = analysis.frame_time.p50;
  const Nanos excess = timeline.frames[frame].length() - usual;
  return frame == analysis.slowest_frame && is_share(excess, 50, usual) && is_share(time, 50, excess);
}

std::vector<Advice> advise(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> all;
  for (const auto rule : {advise_on_long_tails, advise_on_small_jobs, advise_on_resources, advise_on_locks,
                          advise_on_serial_code, advise_on_preemption}) {
    std::vector<Advice> advice = rule(timeline, analysis);
    put_most_costly_first(advice);
    for (std::size_t rank = 0; rank < std::min(advice.size(), most_per_topic); ++rank) {
      all.push_back(std::move(advice[rank]));
    }
  }
  put_most_costly_first(all);
  return all;
}

std::string_view to_text(Advice::Topic topic) {
  switch (topic) {
    case Advice::Topic::long_tail: return "long tail";
    case Advice::Topic::too_small: return "too small";
    case Advice::Topic::resource: return "resource";
    case Advice::Topic::lock: return "lock";
    case Advice::Topic::serial: return "serial code";
    case Advice::Topic::preemption: return "preemption";
  }
  return {};
}

}  // namespace weft::detail::profiling
