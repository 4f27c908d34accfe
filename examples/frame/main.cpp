// Animates a crowd serially and as a task graph, checks that both give the same bits, and profiles the graph.
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <weft/weft.hpp>

#include "frame/crowd.hpp"
#include "frame/graph.hpp"
#include "options.hpp"
#include "stopwatch.hpp"

namespace {

bool profile_frames(weft::TaskGraph& graph, int frames, const std::filesystem::path& report_path) {
  weft::Profiler profiler;
  for (int frame = 0; frame < frames; ++frame) {
    graph.run();
    profiler.mark_frame();
  }
  const weft::Profile profile = profiler.stop();
  std::printf("\n%s\n", profile.summary().c_str());

  std::ofstream report(report_path);
  profile.write_report(report);
  report.close();
  std::printf("%s %s\n", report ? "The full report is in" : "Could not write", report_path.string().c_str());
  return report.good();
}

}  // namespace

int main(int argc, char** argv) {
  const bool quick = wants_quick_run(argc, argv);
  const std::size_t characters = quick ? 500 : 4000;
  const int frames = quick ? 8 : 120;

  const weft::Scheduler scheduler;
  weft::ThreadQueue main_thread("main thread");
  crowd::Crowd serial(characters), parallel(characters);
  weft::TaskGraph graph;
  crowd::add_frame(graph, parallel, main_thread);

  const double serial_ms = milliseconds_of([&] {
    for (int frame = 0; frame < frames; ++frame) serial.run_serially();
  });
  const double weft_ms = milliseconds_of([&] {
    for (int frame = 0; frame < frames; ++frame) graph.run();
  });

  const bool same = parallel.display.read() == serial.display.read();
  std::printf("%zu characters of %zu joints and %zu vertices, %zu of them in view, for %d frames\n",
              characters, crowd::joint_count, crowd::vertex_count, serial.visible.read().size(), frames);
  std::printf("  serial  %6.2f ms per frame\n", serial_ms / frames);
  std::printf("  weft    %6.2f ms per frame on %u threads, %.2f times as fast\n", weft_ms / frames,
              weft::worker_count() + 1, serial_ms / weft_ms);
  std::puts(same ? "Both drew the same bits." : "They drew DIFFERENT bits.");
  if (!same) return 1;

  std::filesystem::path beside_program = std::filesystem::absolute(argv[0]).lexically_normal();
  return profile_frames(graph, frames / 2, beside_program.replace_extension("html")) ? 0 : 1;
}
