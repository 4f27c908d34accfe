// What the profiler costs, and how well it predicts.
#pragma once

#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <weft/weft.hpp>

#include "frame/graph.hpp"
#include "harness/work.hpp"

struct WeftProfiling {
  /// Nanoseconds that recording adds to a named job.
  static double recording_cost() {
    constexpr unsigned jobs = 100'000;
    auto run = [] {
      weft::Scope scope;
      for (unsigned i = 0; i < jobs; ++i) scope.spawn("particle", [] { bench::Tally::add(); });
      scope.wait();
    };
    auto verify = [] { bench::check(bench::Tally::total() == jobs, "recording"); };
    const double plain = bench::median_ns(bench::Tally::reset, run, verify);
    weft::Profiler profiler;
    const double recorded = bench::median_ns(bench::Tally::reset, run, verify);
    bench::check(profiler.stop().spans().size() >= jobs, "recording");
    return std::max((recorded - plain) / jobs, 0.1);  // Noise may exceed it, and rows take geometric means.
  }

  /// The frame example's simulated two-core time and its measured time: the larger over the smaller.
  static double simulation_error() {
    constexpr int frames = 60;
    weft::ThreadQueue main_thread("main thread");
    crowd::Crowd crowd(4000);
    weft::TaskGraph graph;
    crowd::add_frame(graph, crowd, main_thread);
    for (int frame = 0; frame < frames / 4; ++frame) graph.run();

    weft::Profiler profiler;
    const auto start = bench::Clock::now();
    for (int frame = 0; frame < frames; ++frame) {
      graph.run();
      profiler.mark_frame();
    }
    const double measured = bench::to_ns(bench::Clock::now() - start) / frames;
    const double simulated = two_core_ns(profiler.stop().summary());
    return std::max(simulated / measured, measured / simulated);
  }

 private:
  static double two_core_ns(const std::string& summary) {
    const auto row_end = summary.find("  2 cores\n");
    bench::check(row_end != std::string::npos, "the summary has no row for two cores");
    std::istringstream row(summary.substr(summary.rfind('\n', row_end)));
    double time = 0;
    std::string unit;
    row >> time >> unit;
    const std::map<std::string, double> units{{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    bench::check(units.contains(unit), "the summary's row for two cores has an unknown unit");
    return time * units.at(unit);
  }
};
