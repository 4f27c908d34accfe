#include "inspect/analysis/timeline.hpp"

#include <algorithm>
#include <utility>

#include "inspect/analysis/shown_edges.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

// What follows the last mark is a frame only if work began in it: else it would skew the percentiles.
std::vector<Frame> cut_frames(Recording& recording) {
  std::vector<Nanos>& marks = recording.frame_marks;
  if (!std::ranges::is_sorted(marks)) recording.frame_markers.clear();
  recording.frame_markers.resize(marks.size(), none);
  sort_times(marks);
  std::vector<Frame> frames;
  Nanos begin = recording.begin;
  for (std::size_t mark = 0; mark < marks.size(); ++mark) {
    if (marks[mark] < begin) continue;
    frames.push_back({begin, marks[mark], recording.frame_markers[mark]});
    begin = marks[mark];
  }
  const bool work_follows =
      std::any_of(recording.spans.begin(), recording.spans.end(), [&](const Span& span) {
        return span.begin >= begin && recording.units[span.unit].kind != Kind::thread;
      });
  if (frames.empty() || (work_follows && !recording.is_excerpt))
    frames.push_back({begin, std::max(begin, recording.end)});
  return frames;
}

void keep_what_lies_in_frames(Recording& recording) {
  const auto outside = [&](const auto& stay) {
    return stay.end < recording.begin || stay.begin > recording.end;
  };
  const auto clip = [&](auto& stay) {
    stay.begin = std::max(stay.begin, recording.begin);
    stay.end = std::clamp(stay.end, stay.begin, recording.end);
  };
  std::erase_if(recording.spans, outside);
  std::erase_if(recording.sleeps, outside);
  std::erase_if(recording.pauses, outside);
  for (Pause& pause : recording.pauses) clip(pause);
  for (Span& span : recording.spans) {
    if (span.end > recording.end) span.ending = Ending::cut_off;
    clip(span);
  }
  for (Sleep& sleep : recording.sleeps) clip(sleep);
  sort_by(recording.sleeps, [](const Sleep& sleep) { return SortKey{sleep.begin}; });
  std::erase_if(recording.steals, [&](const Steal& steal) {
    return steal.time < recording.begin || steal.time > recording.end;
  });
  sort_by(recording.steals, [](const Steal& steal) { return SortKey{steal.time}; });
}

void list_every_thread(Timeline& timeline) {
  std::vector<Thread>& threads = timeline.threads;
  sort_by(threads, [](const Thread& thread) { return SortKey{thread.slot}; });
  const auto list = [&](unsigned slot) {
    const auto place = threads.begin() + timeline.thread_index(slot);
    if (place == threads.end() || place->slot != slot) threads.insert(place, {.slot = slot, .worker = false});
  };
  for (const Span& span : timeline.spans) list(span.slot);
  for (const Steal& steal : timeline.steals) list(steal.slot);
  for (const Sleep& sleep : timeline.sleeps) list(sleep.slot);
  for (Thread& thread : threads) {
    if (thread.name != unnamed) continue;
    thread.name =
        timeline.names.intern(concat({thread.worker ? "worker " : "thread ", number_text(thread.slot)}));
  }
}

void sort_spans(Timeline& timeline) {
  sort_by(timeline.spans, [&](const Span& span) {
    const Kind kind = timeline.unit_of(span).kind;
    // An empty span that ends in a wait came before whatever the thread took up next.
    const bool empty_wait = span.begin == span.end && is_wait(span.ending);
    const int precedence = empty_wait ? 0 : kind == Kind::thread ? 1 : 2;
    // Between two parks, a job and the zones open in it have the very same times.
    const std::int64_t inwards = std::int64_t{span.unit} + (kind == Kind::zone ? none : 0);
    return SortKey{span.begin, precedence, -span.end, inwards};
  });
}

// What is open on one thread, as its spans and sleeps go by in order of begin.
class Nest {
 public:
  // Returns the span's depth.
  Index enter(Span& span) {
    fit(span.begin, span.end);
    ends_.push_back(span.end);
    return static_cast<Index>(ends_.size() - 1);
  }

  void enter(Sleep& sleep) {
    fit(sleep.begin, sleep.end);
    sleep_ = &sleep;
  }

 private:
  void fit(Nanos begin, Nanos& end) {
    if (sleep_ != nullptr) sleep_->end = std::min(sleep_->end, begin);
    while (!ends_.empty() && ends_.back() <= begin) ends_.pop_back();
    if (!ends_.empty()) end = std::min(end, ends_.back());
  }

  std::vector<Nanos> ends_;
  Sleep* sleep_ = nullptr;  // The latest.
};

// Clocks of different cores disagree a little, so an inner span may seem to outlast the outer one.
void nest_spans(Timeline& timeline) {
  std::vector<Nest> nests(timeline.threads.size());
  auto sleep = timeline.sleeps.begin();
  const auto enter_sleeps_before = [&](Nanos time) {
    for (; sleep != timeline.sleeps.end() && sleep->begin < time; ++sleep) {
      nests[timeline.thread_index(sleep->slot)].enter(*sleep);
    }
  };
  timeline.depth.reserve(timeline.spans.size());
  for (Span& span : timeline.spans) {
    enter_sleeps_before(span.begin);
    const bool nests_with_zones = timeline.unit_of(span).kind != Kind::thread;
    timeline.depth.push_back(nests_with_zones ? nests[timeline.thread_index(span.slot)].enter(span) : 0);
  }
  enter_sleeps_before(timeline.end + 1);
}

void link_spans(Timeline& timeline) {
  timeline.next_span.assign(timeline.spans.size(), none);
  timeline.first_span.assign(timeline.units.size(), none);
  timeline.last_span.assign(timeline.units.size(), none);
  for (Index span = 0; span < timeline.spans.size(); ++span) {
    const UnitId unit = timeline.spans[span].unit;
    const Index previous = std::exchange(timeline.last_span[unit], span);
    (previous == none ? timeline.first_span[unit] : timeline.next_span[previous]) = span;
  }
}

void complete_units_and_edges(Timeline& timeline) {
  for (UnitId id = 0; id < timeline.units.size(); ++id) {
    Unit& unit = timeline.units[id];
    if (unit.parent >= timeline.units.size()) unit.parent = none;
    if (unit.ready == unknown_time) unit.ready = unit.submitted;
    if (unit.submitted == unknown_time) unit.submitted = unit.ready;
    if (unit.name != unnamed || timeline.first_span[id] == none) continue;
    const unsigned slot = timeline.spans[timeline.first_span[id]].slot;
    unit.name = unit.kind == Kind::thread ? timeline.threads[timeline.thread_index(slot)].name
                                          : timeline.names.intern("(unnamed)");
  }
  const auto is_there = [&](UnitId unit) {
    return unit < timeline.units.size() &&
           (timeline.first_span[unit] != none || timeline.units[unit].junction);
  };
  std::erase_if(timeline.edges, [&](const Edge& edge) { return !is_there(edge.from) || !is_there(edge.to); });
  for (Edge& edge : timeline.edges) {
    if (edge.at == unknown_time) edge.at = timeline.spans[timeline.last_span[edge.from]].end;
  }
  std::erase_if(timeline.lock_uses, [&](const LockUse& use) {
    return !is_there(use.unit) || use.time < timeline.begin || use.time > timeline.end;
  });
}

}  // namespace

Timeline::Timeline(Recording recording) : Recording(std::move(recording)) {
  std::erase_if(spans, [&](const Span& span) { return span.unit >= units.size(); });
  frames = cut_frames(*this);
  end = frames.back().end;
  keep_what_lies_in_frames(*this);
  list_every_thread(*this);
  sort_spans(*this);
  nest_spans(*this);
  link_spans(*this);
  complete_units_and_edges(*this);
  causes = std::move(edges);
  edges = edges_to_show(causes, units);
  for (Edge& edge : edges) {
    if (edge.until == unknown_time) edge.until = std::max(edge.at, spans[first_span[edge.to]].begin);
  }
  paused = PauseIndex(pauses);
}

Index Timeline::frame_at(Nanos time) const {
  const auto frame = std::partition_point(frames.begin(), frames.end() - 1,
                                          [&](const Frame& other) { return other.end <= time; });
  return static_cast<Index>(frame - frames.begin());
}

Index Timeline::thread_index(unsigned slot) const {
  const auto is_before = [&](const Thread& thread) { return thread.slot < slot; };
  return static_cast<Index>(std::partition_point(threads.begin(), threads.end(), is_before) -
                            threads.begin());
}

Nanos Timeline::wait_after(Index span) const {
  if (!is_wait(spans[span].ending)) return 0;
  const Nanos resumed = next_span[span] == none ? end : spans[next_span[span]].begin;
  return std::max<Nanos>(resumed - spans[span].end, 0);
}

}  // namespace weft::detail::profiling
