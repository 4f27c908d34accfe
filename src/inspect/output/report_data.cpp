// The report's data, as JSON that report/data.js unpacks. A table is its column names and one flat list of
// numbers, which keeps a large report small and quick to parse. Times are nanoseconds.
#include <cstdint>
#include <utility>

#include "inspect/analysis/advice.hpp"
#include "inspect/output/profile_data.hpp"
#include "inspect/output/report.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

std::int64_t or_minus_one(Index index) { return index == none ? -1 : std::int64_t{index}; }

class ReportWriter {
 public:
  ReportWriter(const ProfileData& data, JsonWriter& json)
      : timeline_(&data.timeline), analysis_(&data.analysis), json_(&json) {}

  void write() {
    const Percentiles& time = analysis_->frame_time;
    *json_ << R"({"droppedFrames":)" << timeline_->dropped.frames << R"(,"droppedEvents":)"
           << timeline_->dropped.events << R"(,"cores":)" << analysis_->cores << R"(,"slowestFrame":)"
           << analysis_->slowest_frame << R"(,"p50":)" << time.p50 << R"(,"p90":)" << time.p90 << R"(,"p99":)"
           << time.p99 << R"(,"max":)" << time.max;
    write_texts();
    *json_ << R"(,"tables":[)";
    write_timeline();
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
      item() << R"({"topic":)" << Quoted{to_text(advice.topic)} << R"(,"subject":)" << advice.subject
             << R"(,"text":)" << Quoted{advice.text} << "}";
    }
    *json_ << "]";
  }

  void write_timeline() {
    table("spans", "thread depth begin length name kind ending object next queued items");
    for (Index index = 0; index < timeline_->spans.size(); ++index) {
      const Span& span = timeline_->spans[index];
      const Unit& unit = timeline_->unit_of(span);
      const bool starts = index == timeline_->first_span[span.unit] && unit.ready != unknown_time;
      row({timeline_->thread_index(span.slot), timeline_->depth[index], span.begin, span.end - span.begin,
           unit.name, static_cast<int>(unit.kind), static_cast<int>(span.ending), span.object,
           or_minus_one(timeline_->next_span[index]), starts ? span.begin - unit.ready : -1, unit.items});
    }
    table("edges", "from to resource");
    for (const Edge& edge : timeline_->edges) {
      const Index to = timeline_->first_span[edge.to];
      if (timeline_->spans[to].begin >= edge.at) row({timeline_->last_span[edge.from], to, edge.resource});
    }
    table("sleeps", "thread begin length");
    for (const Sleep& sleep : timeline_->sleeps) {
      row({timeline_->thread_index(sleep.slot), sleep.begin, sleep.end - sleep.begin});
    }
    table("steals", "thread begin");
    for (const Steal& steal : timeline_->steals) row({timeline_->thread_index(steal.slot), steal.time});
  }

  void write_frames() {
    table("frames", "begin length work serial critical");
    for (Index index = 0; index < timeline_->frames.size(); ++index) {
      const FrameFigures& frame = analysis_->frames[index];
      row({timeline_->frames[index].begin, timeline_->frames[index].length(), frame.work, frame.serial,
           frame.path.length});
    }
    table("path", "frame span begin length time resource");
    for (const FrameFigures& frame : analysis_->frames) {
      for (const PathStep& on : frame.path.steps) {
        const Step& step = analysis_->graph.steps[on.step];
        row({step.frame, step.span, step.begin, on.progress, on.time, on.resource});
      }
    }
    table("scaling", "cores total");
    for (std::size_t machine = 0; machine < simulated_cores.size(); ++machine) {
      row({simulated_cores[machine], analysis_->simulated[machine]});
    }
  }

  void write_totals() {
    table("threads", "name busy asleep steals parks");
    for (Index index = 0; index < timeline_->threads.size(); ++index) {
      const ThreadFigures& thread = analysis_->threads[index];
      row({timeline_->threads[index].name, thread.busy, thread.asleep, thread.steals, thread.parks});
    }
    table("jobs", "name kind count total median longest waiting queued critical");
    for (const NameFigures& name : analysis_->names) {
      row({name.name, static_cast<int>(name.kind), name.count, name.total, name.time.p50, name.time.max,
           name.waiting, name.queued, name.critical});
    }
    table("waits", "reason object count total waiter");
    for (const WaitFigures& wait : analysis_->waits) {
      row({static_cast<int>(wait.reason), wait.object, wait.count, wait.total, wait.longest_waiter});
    }
  }

  const Timeline* timeline_;
  const Analysis* analysis_;
  JsonWriter* json_;
  std::string_view separator_;
  std::string_view end_of_table_;
};

}  // namespace

void write_report_data(const ProfileData& data, JsonWriter& json) { ReportWriter(data, json).write(); }

}  // namespace weft::detail::profiling
