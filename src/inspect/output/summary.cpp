#include <algorithm>
#include <string>
#include <utility>

#include "inspect/analysis/advice.hpp"
#include "inspect/output/profile_data.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

constexpr std::size_t most_rows = 20;

std::string percent_text(Nanos part, Nanos whole) {
  return concat({number_text(whole == 0 ? 0 : ((part * 100) + (whole / 2)) / whole), "%"});
}

class Summary {
 public:
  Summary(const Timeline& timeline, const Analysis& analysis) : timeline_(&timeline), analysis_(&analysis) {}

  std::string write() && {
    overview();
    if (timeline_->spans.empty()) {
      line({"No work was recorded."});
    } else {
      threads();
      work();
      waits();
      critical_path();
      scaling();
      advice();
    }
    return std::move(text_);
  }

 private:
  void overview() {
    const Percentiles& time = analysis_->frame_time;
    const Dropped& dropped = timeline_->dropped;
    line({"weft profile: ", count_text(timeline_->frame_count(), "frame"), " in ",
          duration_text(timeline_->length()), " on ", count_text(std::ssize(timeline_->threads), "thread")});
    if (timeline_->is_excerpt) {
      line({"Kept around a hitch: frames ", number_text(dropped.frames), " to ",
            number_text(dropped.frames + timeline_->frame_count() - 1)});
    } else if (dropped.frames > 0 || dropped.events > 0) {
      line({"Dropped to bound memory: the oldest ", count_text(dropped.frames, "frame"), ", ",
            count_text(dropped.events, "event")});
    }
    line({"Frame time: p50 ", duration_text(time.p50), ", p90 ", duration_text(time.p90), ", p99 ",
          duration_text(time.p99), ", max ", duration_text(time.max), " (frame ",
          number_text(dropped.frames + analysis_->slowest_frame), ")"});
    line({"Mean frame: ", per_frame(timeline_->length()), ", with total work ", per_frame(analysis_->work),
          " in jobs and ", per_frame(analysis_->serial), " outside them"});
    if (analysis_->idle > 0)
      line({"Idle: ", per_frame(analysis_->idle),
            " per frame, which the critical path and the simulation leave out"});
  }

  void threads() {
    line({"\nUtilisation"});
    row({"busy", "preempted", "asleep", "steals", "parks"}, "thread");
    for (std::size_t index = 0; index < timeline_->threads.size(); ++index) {
      const ThreadFigures& thread = analysis_->threads[index];
      row({percent_text(thread.busy, timeline_->length()),
           percent_text(thread.preempted, timeline_->length()),
           percent_text(thread.asleep, timeline_->length()), number_text(thread.steals),
           number_text(thread.parks)},
          printable(timeline_->names[timeline_->threads[index].name]));
    }
  }

  void work() {
    line({"\nWork"});
    row({"per frame", "runs", "median", "longest"}, "name");
    for (std::size_t rank = 0; has_row(rank, analysis_->names.size()); ++rank) {
      const NameFigures& name = analysis_->names[rank];
      row({per_frame(name.total), number_text(name.count), duration_text(name.time.p50),
           duration_text(name.time.max)},
          label(name));
    }
  }

  void waits() {
    if (analysis_->waits.empty()) return;
    line({"\nWaits"});
    row({"per frame", "waits"}, "reason");
    for (std::size_t rank = 0; has_row(rank, analysis_->waits.size()); ++rank) {
      const WaitFigures& wait = analysis_->waits[rank];
      std::string reason(to_text(wait.reason));
      if (wait.object != unnamed) reason = concat({reason, " ", quoted_name(timeline_->names[wait.object])});
      row({per_frame(wait.total), number_text(wait.count)}, reason);
    }
  }

  void critical_path() {
    std::vector<Share> on_path;
    for (Index name = 0; name < analysis_->names.size(); ++name) {
      if (analysis_->names[name].critical > 0) on_path.push_back({name, analysis_->names[name].critical});
    }
    on_path = add_up(std::move(on_path));
    line({"\nCritical path: ", per_frame(analysis_->critical), " per frame"});
    for (std::size_t rank = 0; has_row(rank, on_path.size()); ++rank) {
      const auto [name, time] = on_path[rank];
      row({per_frame(time), percent_text(time, analysis_->critical)}, label(analysis_->names[name]));
    }
    Nanos delays = analysis_->critical;
    for (const Share& share : on_path) delays -= share.time;
    if (delays > 0)
      row({per_frame(delays), percent_text(delays, analysis_->critical)},
          "(asleep, or waiting for what was not recorded)");
  }

  void scaling() {
    line({"\nMean frame time by number of cores (simulated)"});
    for (std::size_t machine = 0; machine < simulated_cores.size(); ++machine) {
      row({per_frame(analysis_->simulated[machine])}, count_text(simulated_cores[machine], "core"));
    }
  }

  void advice() {
    line({analysis_->advice.empty() ? "\nAdvice: none" : "\nAdvice"});
    for (const Advice& advice : analysis_->advice) line({"  ", to_text(advice.topic), ": ", advice.text});
  }

  void line(std::initializer_list<std::string_view> parts) { text_.append(concat(parts)).append("\n"); }

  // Figures come first and names last, so that a name of any width leaves the columns straight.
  void row(std::initializer_list<std::string_view> figures, std::string_view name) {
    constexpr std::size_t width = 10;
    for (const std::string_view figure : figures) {
      text_.append(width - std::min(figure.size(), width - 1), ' ').append(figure);
    }
    line({"  ", name});
  }

  // Ends a long table by saying how much is left out.
  bool has_row(std::size_t rank, std::size_t rows) {
    if (rank == most_rows && rows > rank) {
      line({"  and ", number_text(static_cast<std::int64_t>(rows - rank)), " more"});
    }
    return rank < std::min(rows, most_rows);
  }

  [[nodiscard]] std::string label(const NameFigures& figures) const {
    std::string name = printable(timeline_->names[figures.name]);
    if (figures.kind == Kind::job) return name;
    if (timeline_->unit_of(timeline_->spans[figures.longest]).idle) return concat({name, " (idle)"});
    return concat({name, " (", figures.kind == Kind::thread ? "outside jobs" : to_text(figures.kind), ")"});
  }

  [[nodiscard]] std::string per_frame(Nanos total) const {
    return duration_text(total / timeline_->frame_count());
  }

  const Timeline* timeline_;
  const Analysis* analysis_;
  std::string text_;
};

}  // namespace

std::string summarise(const ProfileData& data) { return Summary(data.timeline, data.analysis).write(); }

}  // namespace weft::detail::profiling
