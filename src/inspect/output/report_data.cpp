// The report's data, as JSON that report/data.js unpacks. A table is its column names and one flat list of
// numbers, which keeps a large report small and quick to parse. Times are nanoseconds.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "inspect/analysis/advice.hpp"
#include "inspect/output/profile_data.hpp"
#include "inspect/output/report.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

std::int64_t or_minus_one(Index index) { return index == none ? -1 : std::int64_t{index}; }

// Finds where on the timeline an edge begins and ends.
class SpansByUnit {
 public:
  explicit SpansByUnit(const Timeline& timeline) : timeline_(&timeline), order_(timeline.spans.size()) {
    std::iota(order_.begin(), order_.end(), Index{0});
    sort_by(order_, [&](Index span) { return SortKey{timeline.spans[span].unit}; });
  }

  // The unit's first span that lasts until `time`, or else its last.
  Index at(UnitId unit, Nanos time) const {
    const auto found = std::ranges::partition_point(order_, [&](Index index) {
      const Span& span = timeline_->spans[index];
      return span.unit < unit || (span.unit == unit && span.end < time);
    });
    return found != order_.end() && timeline_->spans[*found].unit == unit ? *found
                                                                          : timeline_->last_span[unit];
  }

 private:
  const Timeline* timeline_;
  std::vector<Index> order_;
};

class ReportWriter {
 public:
  ReportWriter(const ProfileData& data, JsonWriter& json)
      : timeline_(&data.timeline), analysis_(&data.analysis), json_(&json), spans_(data.timeline) {}

  void write() {
    const Percentiles& time = analysis_->frame_time;
    *json_ << R"({"droppedFrames":)" << timeline_->dropped.frames << R"(,"droppedEvents":)"
           << timeline_->dropped.events << R"(,"cores":)" << analysis_->cores << R"(,"isExcerpt":)"
           << (timeline_->is_excerpt ? "true" : "false") << R"(,"p50":)" << time.p50 << R"(,"p90":)"
           << time.p90 << R"(,"p99":)" << time.p99 << R"(,"max":)" << time.max;
    write_texts();
    *json_ << R"(,"tables":[)";
    write_timeline();
    write_edges();
    write_frames();
    write_totals();
    *json_ << "]}]}";
  }

 private:
  void open_list(std::string_view key) {
    *json_ << "," << Quoted{key} << ":[";
    separator_ = "";
  }

  JsonWriter& item() { return *json_ << std::exchange(separator_, ","); }

  void table(std::string_view name, std::string_view columns) {
    *json_ << std::exchange(end_of_table_, "]},\n") << R"({"name":)" << Quoted{name} << R"(,"columns":)"
           << Quoted{columns};
    open_list("cells");
  }

  void row(std::initializer_list<std::int64_t> cells) {
    for (const std::int64_t cell : cells) item() << cell;
  }

  void write_texts() {
    open_list("names");
    for (NameId name = 0; name < timeline_->names.size(); ++name) item() << Quoted{timeline_->names[name]};
    *json_ << "]";
    open_list("kinds");
    for (int kind = 0; kind <= static_cast<int>(Kind::thread); ++kind) {
      item() << Quoted{to_text(static_cast<Kind>(kind))};
    }
    *json_ << "]";
    open_list("endings");
    for (int ending = 0; ending <= static_cast<int>(Ending::yield); ++ending) {
      item() << Quoted{to_text(static_cast<Ending>(ending))};
    }
    *json_ << "]";
    open_list("advice");
    for (const Advice& advice : analysis_->advice) {
      item() << R"({"topic":)" << Quoted{to_text(advice.topic)} << R"(,"span":)" << or_minus_one(advice.span)
             << R"(,"text":)" << Quoted{advice.text} << "}";
    }
    *json_ << "]";
  }

  void write_timeline() {
    table("spans", "thread depth begin length name kind ending object next queued items own idle");
    for (Index index = 0; index < timeline_->spans.size(); ++index) {
      const Span& span = timeline_->spans[index];
      const Unit& unit = timeline_->unit_of(span);
      const bool starts = index == timeline_->first_span[span.unit] && unit.ready != unknown_time;
      row({timeline_->thread_index(span.slot), timeline_->depth[index], span.begin, span.end - span.begin,
           unit.name, static_cast<int>(unit.kind), static_cast<int>(span.ending), span.object,
           or_minus_one(timeline_->next_span[index]), starts ? span.begin - unit.ready : -1, unit.items,
           analysis_->own_time[span.unit], unit.idle ? 1 : 0});
    }
    table("sleeps", "thread begin length");
    for (const Sleep& sleep : timeline_->sleeps) {
      row({timeline_->thread_index(sleep.slot), sleep.begin, sleep.end - sleep.begin});
    }
    table("steals", "thread begin");
    for (const Steal& steal : timeline_->steals) row({timeline_->thread_index(steal.slot), steal.time});
    write_preemptions();
  }

  // The page needs them in order, and without overlaps.
  void write_preemptions() {
    table("pauses", "thread begin length");
    std::vector<Pause> pauses = timeline_->pauses;
    sort_by(pauses, [](const Pause& pause) { return SortKey{pause.begin}; });
    std::vector<Nanos> covered(timeline_->threads.size());
    for (const Pause& pause : pauses) {
      const Index thread = timeline_->thread_index(pause.slot);
      if (pause.cause != Pause::Cause::preempted || thread == covered.size()) continue;
      const Nanos begin = std::max(pause.begin, covered[thread]);
      if (begin < pause.end) row({thread, begin, (covered[thread] = pause.end) - begin});
    }
  }

  // `early` is how long before the end of `from` it let `to` go on: mostly zero, and so short to write.
  void write_edges() {
    table("edges", "from to early resource submits");
    const auto write = [&](UnitId cause, Nanos at, Index to, NameId resource, bool submits) {
      const Index from = spans_.at(cause, at);
      row({from, to, timeline_->spans[from].end - at, resource, submits ? 1 : 0});
    };
    for (const Edge& edge : timeline_->edges) {
      // A span that ends just then is the one that stopped to wait.
      write(edge.from, edge.at, spans_.at(edge.to, std::max(edge.at, edge.until) + 1), edge.resource, false);
    }
    const auto ran = [&](UnitId id) { return id != none && timeline_->first_span[id] != none; };
    for (UnitId id = 0; id < timeline_->units.size(); ++id) {
      const Unit& unit = timeline_->units[id];
      if (is_scheduled(unit.kind) && ran(id) && ran(unit.parent))
        write(unit.parent, unit.submitted, timeline_->first_span[id], unnamed, true);
    }
  }

  void write_frames() {
    const std::vector<FrameFigures>& frames = analysis_->frames;
    table("frames", "begin length work serial critical idle preempted");
    for (Index index = 0; index < frames.size(); ++index) {
      const FrameFigures& frame = frames[index];
      row({timeline_->frames[index].begin, timeline_->frames[index].length(), frame.work, frame.serial,
           frame.path.length, frame.idle, frame.preempted});
    }
    table("path", "frame span begin length time");
    for (Index index = 0; index < frames.size(); ++index) {
      for (const PathStep& on : frames[index].path.steps) {
        const Step& step = analysis_->graph.steps[on.step];
        if (step.span != none) row({index, step.span, step.begin, on.progress, on.time});
      }
    }
    table("shares", "frame job time critical");
    for (Index index = 0; index < frames.size(); ++index) {
      for (const auto& share : frames[index].shares) row({index, share.name, share.time, share.critical});
    }
    table("busy", "time");  // For each frame, of each thread.
    for (const FrameFigures& frame : frames) {
      for (const Nanos time : frame.busy) row({time});
    }
    table("simulated", "time");  // For each frame, on each machine.
    for (const FrameFigures& frame : frames) {
      for (const Nanos time : frame.simulated) row({time});
    }
    table("machines", "cores total");
    for (std::size_t machine = 0; machine < simulated_cores.size(); ++machine) {
      row({simulated_cores[machine], analysis_->simulated[machine]});
    }
  }

  void write_totals() {
    table("threads", "name busy asleep preempted steals parks");
    for (Index index = 0; index < timeline_->threads.size(); ++index) {
      const ThreadFigures& thread = analysis_->threads[index];
      row({timeline_->threads[index].name, thread.busy, thread.asleep, thread.preempted, thread.steals,
           thread.parks});
    }
    table("jobs", "name kind count total median longest waiting queued critical span frame");
    for (const NameFigures& name : analysis_->names) {
      row({name.name, static_cast<int>(name.kind), name.count, name.total, name.time.p50, name.time.max,
           name.waiting, name.queued, name.critical, name.longest, name.longest_frame});
    }
    table("waits", "reason object count total waiter span");
    for (const WaitFigures& wait : analysis_->waits) {
      row({static_cast<int>(wait.reason), wait.object, wait.count, wait.total, wait.longest_waiter,
           wait.longest});
    }
  }

  const Timeline* timeline_;
  const Analysis* analysis_;
  JsonWriter* json_;
  SpansByUnit spans_;
  std::string_view separator_;
  std::string_view end_of_table_;
};

}  // namespace

void write_report_data(const ProfileData& data, JsonWriter& json) { ReportWriter(data, json).write(); }

}  // namespace weft::detail::profiling
