// Chrome trace JSON. A slot's thread id is the slot plus two; the frames have the track above them.
#include <cstdint>
#include <string>

#include "inspect/output/profile_data.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

constexpr std::int64_t frame_track = 1;
std::int64_t track_of(unsigned slot) { return frame_track + 1 + slot; }

class TraceWriter {
 public:
  TraceWriter(const Timeline& timeline, std::ostream& out) : timeline_(&timeline), json_(out) {}

  void write() {
    json_ << R"({"displayTimeUnit":"ns","otherData":{"dropped_frames":)" << timeline_->dropped.frames
          << R"(,"dropped_events":)" << timeline_->dropped.events << R"(},"traceEvents":[)" << "\n"
          << R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"weft"}})";
    name_track(frame_track, "frames");
    for (const Thread& thread : timeline_->threads) name_track(track_of(thread.slot), name(thread.name));
    write_frames();
    for (Index span = 0; span < timeline_->spans.size(); ++span) write_span(span);
    write_dependencies();
    // Last, since an arrow binds to the latest slice of its instant, and a steal shares its job's.
    write_scheduler_events();
    json_ << "\n]}\n";
    json_.flush();
  }

 private:
  [[nodiscard]] std::string_view name(NameId id) const { return timeline_->names[id]; }

  // Leaves the event open for more fields.
  JsonWriter& event(std::string_view phase, std::int64_t track, std::string_view category,
                    std::string_view title, Nanos time) {
    return json_ << ",\n"
                 << R"({"ph":")" << phase << R"(","pid":1,"tid":)" << track << R"(,"cat":")" << category
                 << R"(","name":)" << Quoted{title} << R"(,"ts":)" << Micros{time};
  }

  void name_track(std::int64_t track, std::string_view title) {
    event("M", track, "__metadata", "thread_name", 0) << R"(,"args":{"name":)" << Quoted{title} << "}}";
    event("M", track, "__metadata", "thread_sort_index", 0) << R"(,"args":{"sort_index":)" << track << "}}";
  }

  void write_frames() {
    std::int64_t number = timeline_->dropped.frames;
    for (const Frame& frame : timeline_->frames) {
      event("X", frame_track, "frame", concat({"frame ", number_text(number++)}), frame.begin)
          << R"(,"dur":)" << Micros{frame.length()} << "}";
    }
  }

  void write_span(Index index) {
    const Span& span = timeline_->spans[index];
    const Unit& unit = timeline_->unit_of(span);
    // A thread's own code stops at each wait while its zones go on, so the two would not nest.
    if (unit.kind == Kind::thread) return;
    event("X", track_of(span.slot), to_text(unit.kind), name(unit.name), span.begin)
        << R"(,"dur":)" << Micros{span.end - span.begin} << R"(,"args":{)"
        << (is_wait(span.ending) ? R"("waits for":)" : R"("ending":)") << Quoted{to_text(span.ending)};
    if (span.object != unnamed) json_ << R"(,"object":)" << Quoted{name(span.object)};
    if (unit.idle) json_ << R"(,"idle":true)";
    const Nanos preempted = timeline_->paused.between(span.slot, span.begin, span.end).preempted;
    if (preempted > 0) json_ << R"(,"preempted us":)" << Micros{preempted};
    if (unit.items > 0) json_ << R"(,"items":)" << unit.items;
    if (index == timeline_->first_span[span.unit] && unit.ready != unknown_time && unit.ready <= span.begin) {
      json_ << R"(,"queued us":)" << Micros{span.begin - unit.ready};
    }
    json_ << "}}";

    const Index next = timeline_->next_span[index];
    if (next != none && unit.kind != Kind::zone && timeline_->spans[next].slot != span.slot) {
      write_flow("migration", name(unit.name), span, timeline_->spans[next]);
    }
  }

  void write_scheduler_events() {
    for (const Sleep& sleep : timeline_->sleeps) {
      event("X", track_of(sleep.slot), "scheduler", "asleep", sleep.begin)
          << R"(,"dur":)" << Micros{sleep.end - sleep.begin} << "}";
    }
    for (const Steal& steal : timeline_->steals) {
      event("i", track_of(steal.slot), "scheduler", "steal", steal.time)
          << R"(,"s":"t","args":{"from slot":)" << steal.victim << "}}";
    }
  }

  void write_dependencies() {
    for (const Edge& edge : timeline_->edges) {
      const Span& from = timeline_->spans[timeline_->last_span[edge.from]];
      const Span& to = timeline_->spans[timeline_->first_span[edge.to]];
      const bool between_jobs =
          is_scheduled(timeline_->unit_of(from).kind) && is_scheduled(timeline_->unit_of(to).kind);
      // An edge into the middle of a unit is a wake-up, which the span's own arguments describe.
      if (!between_jobs || to.begin < edge.at || to.begin < from.begin) continue;
      write_flow("dependency", edge.resource == unnamed ? "after" : name(edge.resource), from, to);
    }
  }

  // Viewers bind each end to the slice that is open at its time, so each sits on its slice's start.
  void write_flow(std::string_view category, std::string_view title, const Span& from, const Span& to) {
    ++flows_;
    event("s", track_of(from.slot), category, title, from.begin) << R"(,"id":)" << flows_ << "}";
    event("f", track_of(to.slot), category, title, to.begin) << R"(,"bp":"e","id":)" << flows_ << "}";
  }

  const Timeline* timeline_;
  JsonWriter json_;
  std::int64_t flows_ = 0;
};

}  // namespace

void write_trace(const Timeline& timeline, std::ostream& out) { TraceWriter(timeline, out).write(); }

}  // namespace weft::detail::profiling
