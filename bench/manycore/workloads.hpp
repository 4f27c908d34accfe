// The workloads. All but the frame grow with the cores, so that each core has as much to do.
#pragma once

#include <algorithm>
#include <cstddef>

#include "harness/runtime.hpp"
#include "manycore/machine.hpp"
#include "manycore/measure.hpp"
#include "manycore/timed_dag.hpp"

namespace manycore {

using bench::HasGraphs, bench::HasLoops, bench::HasSpawn, bench::IndexJob;
using machine::work;

/// Runs two functions, maybe in parallel.
template <class R>
concept HasJoin = requires(R runtime, bench::Job job) { runtime.join(job, job); };

/// Several jobs each submit `each` more to one group.
template <class R>
concept HasSharedSpawn = requires(R runtime, unsigned spawners, unsigned each, IndexJob job) {
  runtime.spawn_from_jobs(spawners, each, job);
};

/// Submits a job for each node, ordered by its predecessors' handles, and waits for them all.
template <class R>
concept HasHandles = requires(R runtime, Dag dag, IndexJob body) { runtime.run_with_handles(dag, body); };

/// The same, ordered by the data that the jobs declare.
template <class R>
concept HasDeclaredData = requires(R runtime, Dag dag, IndexJob body) { runtime.run_with_data(dag, body); };

/// Launches so many frames of the systems and then of one node that renders, which the next frame's systems
/// need not wait for. Each system uses what those before it have made, and the first what the last have.
template <class R>
concept HasOverlap = requires(R runtime, Dag systems, IndexJob system, bench::Job render, unsigned frames) {
  runtime.make_overlapped_frames(systems, system, render)(frames);
};

inline constexpr double us = 1000;
inline constexpr double item_time = 100;
inline constexpr double pause_between_frames = 2000 * us;

inline unsigned per_core(unsigned count) { return count * static_cast<unsigned>(machine::cores()); }

void loop(HasLoops auto& runtime, std::size_t items) {
  runtime.parallel_for(
      items, [](std::size_t begin, std::size_t end) { work(static_cast<double>(end - begin) * item_time); });
}

/// Ten loops in a row, of 10 us a core.
Figures loop_hot(HasLoops auto& runtime) {
  return measure(10 * 100 * item_time, [&] {
    for (int i = 0; i < 10; ++i) loop(runtime, per_core(100));
  });
}

/// A loop of 100 us a core, which finds the threads asleep.
Figures loop_cold(HasLoops auto& runtime) {
  return measure(1000 * item_time, [&] { loop(runtime, per_core(1000)); }, pause_between_frames);
}

/// The loops of loop_hot, inside a loop.
Figures loop_nested(HasLoops auto& runtime) {
  const auto rows = [&](std::size_t begin, std::size_t end) {
    for (; begin < end; ++begin) loop(runtime, per_core(100));
  };
  return measure(10 * 100 * item_time, [&] { runtime.parallel_for(10, rows); });
}

/// One thread submits every job.
template <unsigned JobsPerCore, int Microseconds>
Figures spawn(HasSpawn auto& runtime) {
  const auto job = [](unsigned) { work(Microseconds * us); };
  return measure(JobsPerCore * Microseconds * us, [&] { runtime.spawn(per_core(JobsPerCore), job); });
}

/// Half as many jobs as there are cores each submit a hundred of 5 us.
Figures spawn_shared(HasSharedSpawn auto& runtime) {
  const unsigned spawners = std::max(per_core(1) / 2, 1U);
  const auto job = [](unsigned) { work(5 * us); };
  return measure(spawners * 100 * 5 * us / machine::cores(),
                 [&] { runtime.spawn_from_jobs(spawners, 100, job); });
}

void split(HasJoin auto& runtime, unsigned leaves, double leaf_time) {
  if (leaves == 1) return work(leaf_time);
  const unsigned larger = std::min(leaves * 5 / 8 + 1, leaves - 1);
  runtime.join([&] { split(runtime, larger, leaf_time); },
               [&] { split(runtime, leaves - larger, leaf_time); });
}

/// A lopsided tree of joins.
Figures join(HasJoin auto& runtime, unsigned leaves_per_core, double leaf_time) {
  return measure(leaves_per_core * leaf_time, [&] { split(runtime, per_core(leaves_per_core), leaf_time); });
}

/// A graph that is built once, four nodes a core wide.
Figures graph(HasGraphs auto& runtime, double node_time) {
  const TimedDag dag = stencil_dag(per_core(4), node_time);
  auto built = runtime.make_graph(dag, [node_time](unsigned) { work(node_time); });
  return measure(dag.least_time(), [&] { built.run(); });
}

/// A graph whose nodes are loops.
Figures frame(HasGraphs auto& runtime) {
  const TimedDag dag = frame_dag();
  auto built = runtime.make_graph(
      dag, [&](unsigned node) { loop(runtime, static_cast<std::size_t>(dag.times[node] / item_time)); });
  return measure(dag.work() / machine::cores(), [&] { built.run(); }, pause_between_frames);
}

/// The same frames without a pause, each rendered by one core for three quarters of the ideal frame time.
Figures overlapped_frames(HasOverlap auto& runtime) {
  constexpr unsigned frames = 32;
  const TimedDag dag = frame_dag();
  const double render_time = 0.75 * dag.work() / machine::cores();
  auto play = runtime.make_overlapped_frames(
      dag, [&](unsigned node) { loop(runtime, static_cast<std::size_t>(dag.times[node] / item_time)); },
      [&] { work(render_time); });
  return measure(frames * (dag.work() + render_time) / machine::cores(), [&] { play(frames); });
}

/// Jobs of 10 us that one thread submits with their dependencies, two a core wide.
Figures handles(HasHandles auto& runtime) {
  const TimedDag dag = stencil_dag(per_core(2), 10 * us);
  return measure(dag.least_time(), [&] { runtime.run_with_handles(dag, [](unsigned) { work(10 * us); }); });
}

Figures declared_data(HasDeclaredData auto& runtime) {
  const TimedDag dag = stencil_dag(per_core(2), 10 * us);
  return measure(dag.least_time(), [&] { runtime.run_with_data(dag, [](unsigned) { work(10 * us); }); });
}

}  // namespace manycore
