// Jobs are judged by name, not run by run: in a program that marks no frames, each run is a sliver of the
// whole.
#include <algorithm>
#include <string>

#include "inspect/analysis/advice.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

// How much core time went into steps, between any two moments.
class BusyTime {
 public:
  explicit BusyTime(const StepGraph& graph) : changes_{{.time = unknown_time}} {
    for (Index step = 0; step < graph.steps.size(); ++step) {
      if (graph.parts[step] == 0) continue;
      changes_.push_back({.time = graph.steps[step].begin, .running = 1});
      changes_.push_back({.time = graph.steps[step].end, .running = -1});
    }
    sort_by(changes_, [](const Change& change) { return SortKey{change.time}; });
    for (std::size_t index = 1; index < changes_.size(); ++index) {
      changes_[index].busy = changes_[index - 1].busy_at(changes_[index].time);
      changes_[index].running += changes_[index - 1].running;
    }
  }

  [[nodiscard]] Nanos between(Nanos begin, Nanos end) const { return until(end) - until(begin); }

 private:
  struct Change {
    Nanos time = 0;
    Nanos running = 0;  // From then on.
    Nanos busy = 0;     // Until then.
    [[nodiscard]] Nanos busy_at(Nanos later) const { return busy + (running * (later - time)); }
  };

  [[nodiscard]] Nanos until(Nanos time) const {
    const auto passed = [&](const Change& change) { return change.time <= time; };
    return (std::partition_point(changes_.begin() + 1, changes_.end(), passed) - 1)->busy_at(time);
  }

  std::vector<Change> changes_;
};

class TailFinder {
 public:
  TailFinder(const Timeline& timeline, const Analysis& analysis)
      : timeline_(&timeline),
        analysis_(&analysis),
        busy_(analysis.graph),
        tails_(timeline.names.size()),
        gain_of_unit_(timeline.units.size()),
        is_free_(timeline.units.size()) {}

  void look_at(Index frame) {
    const std::vector<Share> runs = long_runs_on_path(frame);
    std::vector<Share> gains;
    gains.reserve(runs.size());
    for (const Share& run : runs) gains.push_back({name_of(run), gain_of_unit_[run.owner]});
    gains = add_up(std::move(gains));
    for (std::size_t rank = 0; rank < std::min(gains.size(), most_per_topic); ++rank) {
      if (is_share(gains[rank].time, 5, timeline_->frames[frame].length())) judge(frame, gains[rank], runs);
    }
  }

  [[nodiscard]] std::vector<Advice> advice() const {
    std::vector<Advice> advice;
    for (NameId name = 0; name < tails_.size(); ++name) {
      const Tail& tail = tails_[name];
      if (!tail.is_hitch && !is_share(tail.gain, 5, timeline_->length())) continue;
      const bool framed = timeline_->frames.size() > 1;
      std::string when;
      if (tail.runs > tail.frames) when = concat({", ", number_text(tail.runs), " times"});
      if (framed) {
        when += concat(
            {", in ", number_text(tail.frames), " of ", number_text(timeline_->frame_count()), " frames"});
      }
      advice.push_back(
          {Advice::Topic::long_tail, name, tail.gain,
           concat({quoted_name(timeline_->names[name]), " runs for ", duration_text(tail.time / tail.runs),
                   " on the critical path while other threads idle", when,
                   ". Split it into smaller jobs or a parallel loop, to save up to ",
                   duration_text(tail.gain / tail.frames), framed ? " in such a frame." : "."})});
    }
    return advice;
  }

 private:
  struct Tail {
    Nanos gain = 0;
    Nanos time = 0;
    Nanos runs = 0;
    Nanos frames = 0;
    bool is_hitch = false;
  };

  [[nodiscard]] NameId name_of(const Share& run) const { return timeline_->units[run.owner].name; }

  // Also notes the gain of each: what the threads that idled meanwhile could have taken off it.
  std::vector<Share> long_runs_on_path(Index frame) {
    const StepGraph& graph = analysis_->graph;
    const std::vector<PathStep>& path = analysis_->frames[frame].path.steps;
    const Nanos cores = analysis_->cores;
    std::vector<Share> runs;
    for (const PathStep& on : path) gain_of_unit_[graph.steps[on.step].unit] = 0;
    for (const PathStep& on : path) {
      const Step& step = graph.steps[on.step];
      if (!is_scheduled(timeline_->units[step.unit].kind) || graph.parts[on.step] > 1) continue;
      runs.push_back({step.unit, on.time});
      gain_of_unit_[step.unit] += on.time - (busy_.between(step.begin, step.begin + on.time) / cores);
    }
    runs = add_up(std::move(runs));
    while (!runs.empty() && runs.back().time < 2 * worthwhile_job) runs.pop_back();
    return runs;
  }

  void judge(Index frame, const Share& gain, const std::vector<Share>& runs) {
    Nanos time = 0;
    Nanos count = 0;
    for (const Share& run : runs) {
      if (name_of(run) != gain.owner) continue;
      time += run.time;
      ++count;
      is_free_[run.owner] = 1;
    }
    if (holds_up(frame, time)) {
      Tail& tail = tails_[gain.owner];
      tail.gain += gain.time;
      tail.time += time;
      tail.runs += count;
      ++tail.frames;
      tail.is_hitch = tail.is_hitch || is_hitch(frame, time);
    }
    for (const Share& run : runs) is_free_[run.owner] = 0;
  }

  // Of several like jobs, one always ends last. That makes it a tail only if the path fills the frame.
  [[nodiscard]] bool holds_up(Index frame, Nanos time) const {
    const Nanos path = analysis_->frames[frame].path.length;
    if (is_share(path, 60, timeline_->frames[frame].length())) return true;
    const Nanos without = critical_path(analysis_->graph, analysis_->graph.frames[frame], is_free_).length;
    return is_share(path - without, 50, time);
  }

  // A hitch costs little on average, but it is what a player sees.
  [[nodiscard]] bool is_hitch(Index frame, Nanos time) const {
    const Nanos usual = analysis_->frame_time.p50;
    const Nanos excess = timeline_->frames[frame].length() - usual;
    return frame == analysis_->slowest_frame && is_share(excess, 50, usual) && is_share(time, 50, excess);
  }

  const Timeline* timeline_;
  const Analysis* analysis_;
  BusyTime busy_;
  std::vector<Tail> tails_;  // By name.
  std::vector<Nanos> gain_of_unit_;
  std::vector<std::uint8_t> is_free_;  // By unit: the runs being judged.
};

}  // namespace

std::vector<Advice> advise_on_long_tails(const Timeline& timeline, const Analysis& analysis) {
  if (analysis.cores < 2) return {};
  TailFinder finder(timeline, analysis);
  for (Index frame = 0; frame < analysis.frames.size(); ++frame) finder.look_at(frame);
  return finder.advice();
}

}  // namespace weft::detail::profiling
