// Programs whose ideal time on any number of cores is known by construction. Time is counted in units of
// work.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

namespace weft::known {

inline constexpr unsigned frames = 8;

/// Set by whoever runs a program.
inline std::function<void()> work_one_unit;
inline std::function<void()> mark_frame;

inline void work(unsigned units = 1) {
  for (unsigned unit = 0; unit < units; ++unit) work_one_unit();
}
inline void work_on(std::size_t /*item*/) { work(); }

template <class Frame>
void each_frame(const Frame& frame) {
  for (unsigned count = 0; count < frames; ++count) {
    frame();
    mark_frame();
  }
}

/// The time for that many independent units.
constexpr unsigned waves(unsigned units, unsigned cores) { return ((units - 1) / cores) + 1; }

inline void loops() {
  each_frame([] {
    work(2);
    parallel_for(64, {.grain = 1}, work_on);
    parallel_for(24, {.grain = 1}, work_on);
  });
}

inline void nested_loops() {
  each_frame(
      [] { parallel_for(8, {.grain = 1}, [](std::size_t) { parallel_for(16, {.grain = 1}, work_on); }); });
}

inline void join_tree(unsigned leaves) {
  if (leaves == 1) return work();
  join([=] { join_tree(leaves / 2); }, [=] { join_tree(leaves / 2); });
}

inline void joins() {
  each_frame([] {
    join_tree(32);
    work();
  });
}

// One frame is submitted while the one before runs, and none is marked.
inline void overlapped_frames() {
  ThreadQueue main_thread("main");
  const Resource time("time"), poses("poses"), meshes("meshes");
  JobHandle previous;
  for (unsigned frame = 0; frame < frames; ++frame) {
    schedule({.name = "tick", .writes = time}, [] {});
    schedule_parallel(64, {.name = "animate", .reads = time, .writes = poses, .grain = 1}, work_on);
    schedule_parallel(64, {.name = "skin", .reads = poses, .writes = meshes, .grain = 1}, work_on);
    std::exchange(previous, schedule({.name = "submit", .reads = meshes, .thread = &main_thread}, [] {}))
        .wait();
  }
  previous.wait();
}

// Rendering hides behind the next frame's simulation, across the marks.
inline void pipeline() {
  ThreadQueue main_thread("main");
  const Resource state("state");
  const std::array<Resource, 2> scenes{Resource("even"), Resource("odd")};
  JobHandle previous;
  for (unsigned frame = 0; frame < frames; ++frame) {
    const Resource& scene = scenes[frame % 2];
    schedule({.name = "simulate", .writes = {state, scene}}, [] { work(4); });
    std::exchange(previous,
                  schedule({.name = "render", .reads = scene, .thread = &main_thread}, [] { work(3); }))
        .wait();
    mark_frame();
  }
  previous.wait();
  mark_frame();
}

inline void thread_queue() {
  ThreadQueue main_thread("main");
  each_frame([&] {
    for (int job = 0; job < 12; ++job) schedule({.name = "upload", .thread = &main_thread}, [] { work(); });
    wait_all();
  });
}

inline Task<> task_tree(unsigned leaves) {
  if (leaves == 1) co_return work();
  co_await when_all(task_tree(leaves / 2), task_tree(leaves / 2));
}

inline Task<> script() {
  co_await task_tree(32);
  const Future<void> job = async([] { work(3); });
  work();
  co_await job;
  co_await task_tree(8);
}

inline void coroutines() {
  each_frame([] { launch({.name = "script"}, script()).wait(); });
}

// Each job lets the next go when it is half done.
inline void promises() {
  each_frame([] {
    std::array<Promise<void>, 8> halves;
    Scope scope;
    for (std::size_t job = 0; job < halves.size(); ++job) {
      scope.spawn(
          [&own = halves[job], before = job > 0 ? halves[job - 1].get_future().handle() : JobHandle()] {
            before.wait();
            work();
            own.set_value();
            work();
          });
    }
  });
}

// Each stage has most likely finished before the next is told of it.
inline void late_dependencies() {
  const Resource data("data");
  each_frame([&] {
    std::atomic<bool> has_run = false;
    const auto stage = [&] {
      work(2);
      has_run = true;
    };
    const auto until_it_has_run = [&] {
      const IdleZone idle("dawdle");
      while (!has_run.exchange(false)) this_job::yield();
    };
    schedule({.writes = data.range(0, 10)}, stage);
    until_it_has_run();
    const JobHandle reader = schedule({.reads = data.range(5, 20)}, stage);
    until_it_has_run();
    const JobHandle last = schedule({.after = reader}, stage);
    until_it_has_run();
    last.wait();
  });
}

inline void counters_and_events() {
  each_frame([] {
    jobs::Counter unfinished;
    Event ready;
    Scope scope;
    for (int job = 0; job < 4; ++job) {
      scope.spawn([&] {
        ready.wait();
        work();
      });
    }
    for (int job = 0; job < 16; ++job) jobs::run({[](void*) { work(); }, nullptr}, &unfinished);
    unfinished.on_zero(
        [](void* event) {
          work(2);
          static_cast<Event*>(event)->set();
        },
        &ready);
    scope.wait();
    unfinished.wait();
  });
}

template <class Job>
void spawn_each_frame(unsigned count, const Job& job) {
  each_frame([&] {
    Scope scope;
    for (unsigned index = 0; index < count; ++index) scope.spawn(job);
  });
}

inline void mutex() {
  Mutex world("world");
  spawn_each_frame(12, [&] {
    const std::lock_guard lock(world);
    work();
  });
}

inline void shared_mutex() {
  SharedMutex world("world");
  spawn_each_frame(32, [&] {
    const std::shared_lock lock(world);
    work();
  });
}

inline void semaphore() {
  Semaphore decoders(4, "decoders");
  spawn_each_frame(16, [&] {
    decoders.acquire();
    work();
    decoders.release();
  });
}

inline void add_physics(TaskGraph& graph, const Resource& bodies) {
  graph.add("broadphase", [] { work(2); }).writes(bodies);
  for (int island = 0; island < 12; ++island) graph.add("island", [] { work(); }).reads(bodies);
  graph.add_parallel_for("integrate", 32, work_on).writes(bodies);
}

inline void graph() {
  const Resource bodies("bodies");
  TaskGraph frame;
  add_physics(frame, bodies);
  each_frame([&] { frame.run(); });
}

inline void subgraphs() {
  const Resource bodies("bodies");
  TaskGraph physics, frame("frame");
  add_physics(physics, bodies);
  frame.add("input", [] { work(); }).writes(bodies);
  frame.add("physics", physics).repeat(2);
  each_frame([&] { frame.run(); });
}

// As pipeline(), with a render thread.
inline void overlapped_graph() {
  Promise<ThreadQueue*> started;
  const Future<ThreadQueue*> render_queue = started.get_future();
  Event stop;
  std::thread render_thread([&] {
    ThreadQueue queue("render");
    started.set_value(&queue);
    queue.serve(stop);
  });
  const Resource state("state"), scene("scene");
  TaskGraph frame("frame");
  frame.add("simulate", [] { work(4); }).writes(state);
  frame.add("extract", [] {}).reads(state).writes(scene);
  {
    const IdleZone idle("start");
    frame.add("render", [] { work(3); }).reads(scene).thread(*render_queue.get());
  }
  frame.overlap(2);
  JobHandle previous;
  for (unsigned count = 0; count < frames; ++count) {
    std::exchange(previous, frame.launch()).wait();
    mark_frame();
  }
  previous.wait();
  mark_frame();
  const IdleZone idle("stop");
  stop.set();
  render_thread.join();
}

// The producer is held back until the consumer begins its third item, at 7.
inline void channel() {
  each_frame([] {
    Channel<int> items(1, "items");
    Scope scope;
    scope.spawn("producer", [&] {
      for (int item = 0; item < 4; ++item) {
        work();
        items.push(item);
      }
      items.close();
      work(8);
    });
    scope.spawn("consumer", [&] {
      while (items.pop()) work(3);
    });
  });
}

// They keep no core.
inline void blocking_calls() {
  each_frame([] {
    Group reads("reads");
    for (int file = 0; file < 6; ++file) blocking({.name = "read", .group = &reads}, [] { work(2); });
    parallel_for(8, {.grain = 1}, work_on);
    reads.wait();
  });
}

inline Task<> take_turn(Event* start, Mutex* world, Channel<int>* done) {
  co_await *start;
  {
    const MutexGuard guard = co_await *world;
    work();
  }
  co_await done->async_push(0);
}

inline Task<> collect(Event* start, Channel<int>* done, int count) {
  work(2);
  start->set();
  while (count-- > 0) co_await done->async_pop();
  work();
}

inline void coroutine_waits() {
  Mutex world("world");
  Channel<int> done(8, "done");
  each_frame([&] {
    Event start("start");
    for (int task = 0; task < 6; ++task) launch({.name = "script"}, take_turn(&start, &world, &done));
    launch({.name = "collect"}, collect(&start, &done, 6));
    wait_all();
  });
}

// The frames go on while a load runs, however many they are.
inline void polled_load() {
  Future<void> load = async({.name = "load", .priority = Priority::low}, [] { work(4 * frames); });
  {
    const IdleZone idle("dawdle");
    while (!load.is_ready()) this_job::sleep_for(std::chrono::microseconds(200));
  }
  load.get();
  each_frame([] { work(); });
}

struct Program {
  const char* name;
  void (*run)();
  unsigned (*ideal)(unsigned cores);  // For all its frames.
  bool needs_a_worker = false;        // With none, a loop is one piece.
};

inline constexpr std::array programs{
    Program{"loops", loops,
            [](unsigned cores) { return frames * (2 + waves(64, cores) + waves(24, cores)); }},
    Program{"nested_loops", nested_loops, [](unsigned cores) { return frames * waves(128, cores); }, true},
    Program{"joins", joins, [](unsigned cores) { return frames * (waves(32, cores) + 1); }},
    Program{"overlapped_frames", overlapped_frames,
            [](unsigned cores) { return frames * 2 * waves(64, cores); }},
    Program{"pipeline", pipeline, [](unsigned) { return (frames * 4) + 3; }},
    Program{"thread_queue", thread_queue, [](unsigned) { return frames * 12; }},
    Program{"coroutines", coroutines,
            [](unsigned cores) { return frames * (waves(32, cores) + 3 + waves(8, cores)); }},
    Program{"promises", promises, [](unsigned) { return frames * 9; }},
    Program{"late_dependencies", late_dependencies, [](unsigned) { return frames * 6; }},
    Program{"counters_and_events", counters_and_events,
            [](unsigned cores) { return frames * (waves(16, cores) + 2 + waves(4, cores)); }},
    Program{"mutex", mutex, [](unsigned) { return frames * 12; }},
    Program{"shared_mutex", shared_mutex, [](unsigned cores) { return frames * waves(32, cores); }},
    Program{"semaphore", semaphore, [](unsigned cores) { return frames * waves(16, std::min(cores, 4U)); }},
    Program{"graph", graph,
            [](unsigned cores) { return frames * (2 + waves(12, cores) + waves(32, cores)); }},
    Program{"subgraphs", subgraphs,
            [](unsigned cores) { return frames * (1 + (2 * (2 + waves(12, cores) + waves(32, cores)))); }},
    Program{"overlapped_graph", overlapped_graph, [](unsigned) { return (frames * 4) + 3; }},
    Program{"channel", channel, [](unsigned) { return frames * 15; }},
    Program{"blocking_calls", blocking_calls,
            [](unsigned cores) { return frames * std::max(waves(8, cores), 2U); }},
    Program{"coroutine_waits", coroutine_waits, [](unsigned) { return frames * 9; }},
    Program{"polled_load", polled_load, [](unsigned) { return frames; }},
};

}  // namespace weft::known
