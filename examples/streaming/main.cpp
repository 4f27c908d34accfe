// Streams terrain while a crowd is drawn at 60 Hz. An I/O thread reads each file, a background job decodes
// it, and a coroutine takes it to the render thread. Some loads are cancelled on the way.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <deque>
#include <string>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

#include "frame/crowd.hpp"
#include "frame/graph.hpp"
#include "options.hpp"
#include "stopwatch.hpp"
#include "streaming/file_reader.hpp"
#include "streaming/terrain.hpp"
#include "streaming/tile_folder.hpp"

namespace {

using streaming::Tile;

/// Takes values and pointers: a coroutine outlives its call, and so would outlive a reference to a temporary.
weft::Task<> upload(weft::Future<Tile> decoded, weft::ThreadQueue* render_thread, Tile* video_memory) {
  const Tile& tile = co_await decoded;  // If that failed or was cancelled, this ends the same way.
  co_await weft::resume_on(*render_thread);
  if (!weft::this_job::cancelled()) *video_memory = tile;
}

/// Belongs to the render thread.
class Streamer {
 public:
  Streamer(const streaming::TileFolder& files, weft::ThreadQueue& render_thread)
      : files_(files), render_thread_(render_thread), video_memory_(files.size()) {}

  void start_load(std::size_t tile) {
    weft::Future<std::string> bytes = reader_.read(files_.path(tile));
    weft::Future<Tile> decoded = bytes.then({.name = "decode", .priority = weft::Priority::background},
                                            [](const std::string& file) { return streaming::decode(file); });
    const weft::Future<void> uploaded =
        weft::launch({.name = "upload"}, upload(decoded, &render_thread_, &video_memory_[tile]));
    loads_.push_back({bytes.handle(), decoded.handle(), uploaded.handle()});
  }

  /// Cancellation never reaches a predecessor, and the load may be at any stage, so each is told.
  void cancel_newest_load() {
    const Load& load = loads_.back();
    load.read.cancel();
    load.decode.cancel();
    load.upload.cancel();
  }

  /// Lets go of finished loads, and with them their buffers.
  void retire_finished_loads() {
    while (!loads_.empty() && loads_.front().upload.is_finished()) retire_oldest_load();
  }

  /// Waits for the rest, prints how the loads ended, and says whether every tile arrived intact.
  bool finish() {
    weft::wait_all();  // Like any wait on the render thread, this runs the uploads.
    retire_finished_loads();
    const bool intact = video_memory_ == files_.originals();
    std::printf("%d loads finished, %d were cancelled and %d failed. %s\n", done_, cancelled_, failed_,
                intact ? "Every tile is intact." : "A tile is MISSING or DAMAGED.");
    return intact && failed_ == 0;
  }

 private:
  struct Load {
    weft::JobHandle read, decode, upload;
  };

  void retire_oldest_load() {
    const weft::JobHandle& last_stage = loads_.front().upload;
    switch (last_stage.outcome()) {
      case weft::Outcome::done: ++done_; break;
      case weft::Outcome::cancelled: ++cancelled_; break;
      default: ++failed_; std::fprintf(stderr, "%s\n", last_stage.error().c_str());
    }
    loads_.pop_front();
  }

  const streaming::TileFolder& files_;
  weft::ThreadQueue& render_thread_;
  std::vector<Tile> video_memory_;
  streaming::FileReader reader_;
  std::deque<Load> loads_;
  int done_ = 0, cancelled_ = 0, failed_ = 0;
};

/// Calls `frame(number)` sixty times a second, and prints how long the calls took.
void run_at_60_hz(const char* label, std::size_t frames, auto frame) {
  std::vector<double> times;
  auto next = std::chrono::steady_clock::now();
  for (std::size_t number = 0; number < frames; ++number) {
    times.push_back(milliseconds_of([&] { frame(number); }));
    std::this_thread::sleep_until(next += std::chrono::microseconds(16'667));
  }
  std::ranges::sort(times);
  std::printf("%-18s worst frame %6.2f ms, median %6.2f ms\n", label, times.back(), times[frames / 2]);
}

}  // namespace

int main(int argc, char** argv) {
  const bool quick = wants_quick_run(argc, argv);
  const std::size_t frames = quick ? 8 : 180;
  const streaming::TileFolder files(quick ? 3 : 9);

  const weft::Scheduler scheduler;
  weft::ThreadQueue render_thread("render thread");
  crowd::Crowd characters(quick ? 500 : 2000);
  weft::TaskGraph graph;
  crowd::add_frame(graph, characters, render_thread);
  graph.run();  // The first run also compiles the graph.

  run_at_60_hz("Without streaming:", frames, [&](std::size_t) { graph.run(); });

  Streamer streamer(files, render_thread);
  run_at_60_hz("With streaming:", frames, [&](std::size_t number) {
    streamer.start_load(number % files.size());
    graph.run();
    if (number % 4 == 3) streamer.cancel_newest_load();
    render_thread.pump();
    streamer.retire_finished_loads();
  });
  return streamer.finish() ? 0 : 1;
}
