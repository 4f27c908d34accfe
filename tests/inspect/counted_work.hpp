// Records real jobs, and then gives each unit of work the same length and everything else none. The causes
// are as recorded, but no figure depends on how busy the machine was.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>
#include <vector>

#include "inspect/analysis/advice.hpp"
#include "inspect/known_programs.hpp"
#include "inspect/live.hpp"
#include "inspect/replay/session.hpp"

namespace weft::test {

class CountedWork {
 public:
  using Nanos = detail::profiling::Nanos;
  static constexpr Nanos unit = 120'000;

  template <class Program>
  explicit CountedWork(const Program& program)
      : timeline(record(program)), analysis(timeline, count_work(timeline)) {}

  detail::profiling::Timeline timeline;
  detail::profiling::Analysis analysis;

 private:
  template <class Program>
  static detail::profiling::Recording record(const Program& program) {
    using namespace detail::profiling;
    Session session({}, Session::Marks::own);
    std::atomic<unsigned> units = 0;
    known::mark_frame = [&] { session.mark_frame(); };
    known::work_one_unit = [&] {
      const Zone zone("unit");
      work_for(std::chrono::microseconds(20));  // So that a loop hands out its items one by one.
      if (++units % 37 == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(300));  // As on a busy machine.
    };
    program();
    Recording recording = session.read();
    recording.pauses.clear();
    // A new thread takes real time to start.
    for (Edge& edge : recording.edges) {
      if (recording.units[edge.to].kind == Profile::Kind::thread && edge.to != 0) edge.delay = 0;
    }
    return recording;
  }

  static detail::profiling::StepGraph count_work(const detail::profiling::Timeline& timeline) {
    using namespace detail::profiling;
    std::map<unsigned, std::vector<Nanos>> begins;  // By slot.
    for (const Span& span : timeline.spans) {
      if (timeline.names[timeline.unit_of(span).name] == "unit") begins[span.slot].push_back(span.begin);
    }
    StepGraph graph(timeline);
    for (Step& step : graph.steps) {
      if (step.span == none) continue;
      const std::vector<Nanos>& times = begins[timeline.spans[step.span].slot];
      step.work =
          unit * (std::ranges::lower_bound(times, step.end) - std::ranges::lower_bound(times, step.begin));
    }
    return graph;
  }
};

}  // namespace weft::test
