// recorded_game [wide|long]: real frames, for WEFT_PROFILE to record and recordings_test.mjs to look at.
#include <chrono>
#include <ctime>
#include <latch>
#include <mutex>
#include <string_view>
#include <thread>
#include <weft/weft.hpp>

namespace recorded_game {

using namespace std::chrono_literals;

std::chrono::nanoseconds processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void work_for(std::chrono::microseconds time) {
  for (const auto end = processor_time() + time; processor_time() < end;) {
  }
}

// Of the runs of "skinning", the one that waits for the lock is neither the first nor the longest.
void skin(weft::Mutex& pool) {
  weft::Scope scope;
  scope.spawn("skinning", [] { work_for(400us); });
  const std::lock_guard lock(pool);
  weft::Event has_started;
  weft::schedule({.name = "skinning"}, [&] {
    has_started.set();
    const std::lock_guard contended(pool);
    work_for(50us);
  });
  has_started.wait();
  weft::this_job::sleep_for(2ms);
}

void play(int frames) {
  weft::set_thread_name("game and render thread");
  weft::Profiler profiler;
  weft::Mutex pool("vertex pool");
  weft::Resource contacts("contacts"), bodies("bodies"), poses("poses");
  int frame = 0;
  weft::TaskGraph graph;
  graph.add("broadphase", [] { work_for(300us); }).writes(contacts);
  graph.add("solve", [&] { work_for(frame == 12 ? 30ms : 1ms); }).reads(contacts).writes(bodies);
  // A node and its loop's pieces share this name.
  graph.add_parallel_for("animation", 64, [](std::size_t) { work_for(20us); }).writes(poses);
  graph.add("skin", [&] { skin(pool); }).reads(poses);
  graph.add("cull  and\tsort", [] { work_for(200us); }).reads(bodies);
  // Its longest span is in frame 5, where it runs a loop in place. Its own time is longest in frame 20.
  const auto draw = [&] {
    work_for(frame == 20 ? 4ms : 100us);
    weft::parallel_for(1, {.name = "record commands"},
                       [&](std::size_t) { work_for(frame == 5 ? 8ms : 100us); });
  };
  graph.add("draw", draw).reads(bodies).reads(poses);

  for (; frame < frames; ++frame) {
    {
      const weft::Zone zone("input");
      work_for(100us);
    }
    graph.run();
    weft::wait_all();
    {
      const weft::IdleZone zone("vsync");
      std::this_thread::sleep_for(500us);
    }
    profiler.mark_frame();
  }
}

// Each job keeps its thread until all have started, so every thread runs one.
void play_on_every_thread(unsigned workers) {
  weft::Profiler profiler;
  for (int frame = 0; frame < 3; ++frame) {
    std::latch all_started(workers);
    for (unsigned job = 0; job < workers; ++job) {
      weft::schedule({.name = "agent"}, [&] {
        all_started.arrive_and_wait();
        work_for(weft::thread_slot() == workers - 1 ? 5ms : 50us);
      });
    }
    all_started.wait();
    weft::wait_all();
    work_for(1ms);
    profiler.mark_frame();
  }
}

void play_briefly(int frames) {
  weft::Profiler profiler;
  for (int frame = 0; frame < frames; ++frame) {
    weft::schedule({.name = "tick"}, [] { work_for(10us); }).wait();
    profiler.mark_frame();
  }
}

}  // namespace recorded_game

int main(int argc, char** argv) {
  const std::string_view sample = argc > 1 ? argv[1] : "";
  const weft::Scheduler scheduler({.workers = sample == "wide" ? 31U : 2U});
  if (sample == "wide") {
    recorded_game::play_on_every_thread(weft::worker_count());
  } else if (sample == "long") {
    recorded_game::play_briefly(5000);
  } else {
    recorded_game::play(30);
  }
}
