// Jobs are judged by name, not run by run: in a program that marks no frames, each run is a sliver of the
// whole.
#include <algorithm>
#include <span>
#include <string>

#include "inspect/analysis/advice.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

// The longest chain of a frame's own steps, if the units marked in `is_free` take no time.
Nanos longest_chain(const StepGraph& graph, const FrameSteps& frame,
                    std::span<const std::uint8_t> is_free = {}) {
  std::vector<Nanos> start(frame.end - frame.first + 1);
  for (Index index = frame.first; index < frame.end; ++index) {
    const Step& step = graph.steps[index];
    const bool takes_time = is_free.empty() || is_free[step.unit] == 0;
    const Nanos end = start[index - frame.first] +
                      (takes_time ? step.work / std::max<Nanos>(graph.needs[index].parts, 1) : 0);
    for (const Link& link : graph.links[index]) {
      if (link.to <= frame.end)
        start[link.to - frame.first] = std::max(start[link.to - frame.first], end + link.delay);
    }
  }
  return start.back();
}

class TailFinder {
 public:
  TailFinder(const Timeline& timeline, const Analysis& analysis)
      : timeline_(&timeline),
        analysis_(&analysis),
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
      if (is_share(gains[rank].time, 5, analysis_->frames[frame].undisturbed))
        judge(frame, gains[rank], runs);
    }
  }

  [[nodiscard]] std::vector<Advice> advice() const {
    std::vector<Advice> advice;
    for (NameId name = 0; name < tails_.size(); ++name) {
      const Tail& tail = tails_[name];
      if (!tail.is_hitch && !is_share(tail.gain, 5, analysis_->undisturbed_time)) continue;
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
                   duration_text(tail.gain / tail.frames), framed ? " in such a frame." : "."}),
           timeline_->first_span[tail.worst.owner]});
    }
    return advice;
  }

 private:
  struct Tail {
    Nanos gain = 0;
    Nanos time = 0;
    Nanos runs = 0;
    Nanos frames = 0;
    Share worst;  // Of a unit.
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
      if (!is_scheduled(timeline_->units[step.unit].kind) || graph.needs[on.step].parts != 1) continue;
      runs.push_back({step.unit, on.time});
      const Scheduled &first = analysis_->undisturbed.steps[on.step],
                      &last = analysis_->undisturbed.steps[on.last];
      gain_of_unit_[step.unit] +=
          std::min(last.end - first.begin - ((last.busy_after - first.busy_before) / cores), on.time);
    }
    runs = add_up(std::move(runs));
    while (!runs.empty() && runs.back().time < 2 * worthwhile_job) runs.pop_back();
    return runs;
  }

  void judge(Index frame, const Share& gain, const std::vector<Share>& runs) {
    Nanos time = 0;
    Nanos count = 0;
    Share worst;
    for (const Share& run : runs) {
      if (name_of(run) != gain.owner) continue;
      time += run.time;
      if (++count == 1) worst = run;
      is_free_[run.owner] = 1;
    }
    if (holds_up(frame, time)) {
      Tail& tail = tails_[gain.owner];
      tail.gain += gain.time;
      tail.time += time;
      tail.runs += count;
      ++tail.frames;
      if (worst.time > tail.worst.time) tail.worst = worst;
      tail.is_hitch = tail.is_hitch || explains_hitch(*timeline_, *analysis_, frame, time);
    }
    for (const Share& run : runs) is_free_[run.owner] = 0;
  }

  // Of several like jobs, one always ends last. That makes it a tail only if the path fills the frame.
  [[nodiscard]] bool holds_up(Index frame, Nanos time) const {
    const FrameFigures& figures = analysis_->frames[frame];
    if (is_share(figures.path.length, 60, figures.undisturbed)) return true;
    const StepGraph& graph = analysis_->graph;
    return is_share(
        longest_chain(graph, graph.frames[frame]) - longest_chain(graph, graph.frames[frame], is_free_), 50,
        time);
  }

  const Timeline* timeline_;
  const Analysis* analysis_;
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
