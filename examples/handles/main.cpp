// The crowd's frame as jobs that are scheduled afresh each time. Unlike runs of one graph, frames may
// overlap: the next frame's simulation touches nothing that this frame's submit reads, so the two run
// together.
#include <cstddef>
#include <cstdio>
#include <utility>
#include <weft/weft.hpp>

#include "frame/crowd.hpp"
#include "options.hpp"
#include "stopwatch.hpp"

namespace {

/// Returns the submit, which is the frame's last job.
weft::JobHandle schedule_frame(crowd::Crowd& crowd, weft::ThreadQueue& main_thread) {
  weft::schedule({.name = "tick", .writes = {crowd.time}}, [&] { crowd.tick(); });
  weft::schedule_parallel(crowd.size, {.name = "animation", .reads = {crowd.time}, .writes = {crowd.poses}},
                          [&](weft::Range r) { crowd.animate(r.begin, r.end); });
  weft::schedule_parallel(crowd.size, {.name = "physics", .reads = {crowd.time}, .writes = {crowd.bodies}},
                          [&](weft::Range r) { crowd.simulate(r.begin, r.end); });
  weft::schedule_parallel(
      crowd.size, {.name = "transforms", .reads = {crowd.poses, crowd.bodies}, .writes = {crowd.skeletons}},
      [&](weft::Range r) { crowd.place_joints(r.begin, r.end); });
  weft::schedule_parallel(crowd.size,
                          {.name = "bounds", .reads = {crowd.skeletons}, .writes = {crowd.bounds}},
                          [&](weft::Range r) { crowd.fit_bounds(r.begin, r.end); });

  // Culling overwrites `visible`, so it is the first job to wait for the previous frame's submit.
  weft::schedule({.name = "culling", .reads = {crowd.time, crowd.bounds}, .writes = {crowd.visible}},
                 [&] { crowd.cull(); });
  weft::schedule_parallel(
      [&] { return crowd.visible.read().size(); },
      {.name = "skinning", .reads = {crowd.visible, crowd.skeletons}, .writes = {crowd.meshes}},
      [&](weft::Range r) { crowd.skin(r.begin, r.end); });
  return weft::schedule({.name = "submit",
                         .reads = {crowd.visible, crowd.meshes},
                         .writes = {crowd.display},
                         .thread = &main_thread},
                        [&] { crowd.submit(); });
}

}  // namespace

int main(int argc, char** argv) {
  const bool quick = wants_quick_run(argc, argv);
  const std::size_t characters = quick ? 500 : 4000;
  const int frames = quick ? 8 : 120;

  const weft::Scheduler scheduler;
  weft::ThreadQueue main_thread("main thread");
  crowd::Crowd serial(characters), stepped(characters), overlapped(characters);

  const double serial_ms = milliseconds_of([&] {
    for (int frame = 0; frame < frames; ++frame) serial.run_serially();
  });
  const double stepped_ms = milliseconds_of([&] {
    for (int frame = 0; frame < frames; ++frame) schedule_frame(stepped, main_thread).wait();
  });
  const double overlapped_ms = milliseconds_of([&] {
    weft::JobHandle previous;  // An empty handle is done.
    for (int frame = 0; frame < frames; ++frame) {
      std::exchange(previous, schedule_frame(overlapped, main_thread)).wait();
    }
    previous.wait();
  });

  const crowd::Display& expected = serial.display.read();
  const bool same = stepped.display.read() == expected && overlapped.display.read() == expected;
  std::printf("%zu characters for %d frames, on %u threads\n", characters, frames, weft::worker_count() + 1);
  std::printf("  serial               %6.2f ms per frame\n", serial_ms / frames);
  std::printf("  one frame at a time  %6.2f ms per frame\n", stepped_ms / frames);
  std::printf("  frames overlapped    %6.2f ms per frame\n", overlapped_ms / frames);
  std::puts(same ? "All three drew the same bits." : "They drew DIFFERENT bits.");
  return same ? 0 : 1;
}
