// What a workload may ask of a runtime. An adapter is a class made from a thread count: that many threads
// execute jobs, the main one included if it helps. It offers whichever of these its library has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "harness/dag.hpp"
#include "harness/queens.hpp"
#include "harness/recording.hpp"

namespace bench {

using Job = void (*)();
using IndexJob = void (*)(unsigned index);
using RangeJob = void (*)(std::size_t begin, std::size_t end);
using Fold = std::uint64_t (*)(std::size_t begin, std::size_t end, std::uint64_t sum);
using Numbers = std::span<std::uint64_t>;

/// Runs a whole workload where the runtime can fork and help, if that is not the main thread.
template <class R>
concept HasHost = requires(R runtime, Job workload) { runtime.host(workload); };

/// Submits job(0) ... job(count - 1) one at a time, then waits for them all.
template <class R>
concept HasSpawn = requires(R runtime, unsigned count, IndexJob job) { runtime.spawn(count, job); };

/// As spawn, but from several threads at once that the runtime does not own.
template <class R>
concept HasOutsideSpawn =
    requires(R runtime, unsigned count, IndexJob job) { runtime.spawn_from_outside(count, job); };

/// Recursive fork-join with no cut-off.
template <class R>
concept HasFib = requires(R runtime, int n) { runtime.fib(n); };
template <class R>
concept HasQueens = requires(R runtime, Board board) { runtime.nqueens(board); };

/// Runs two functions, maybe in parallel. It is only called beneath start_recursion.
template <class R>
concept HasJoin = requires(R runtime, Job job) {
  runtime.start_recursion(job);
  runtime.join(job, job);
};

/// Covers [0, count) with the default partitioning.
template <class R>
concept HasLoops =
    requires(R runtime, std::size_t count, RangeJob body) { runtime.parallel_for(count, body); };

/// Adds up the folds of pieces of [0, count).
template <class R>
concept HasReduce = requires(R runtime, std::size_t count, Fold fold) { runtime.reduce(count, fold); };

/// An inclusive prefix sum.
template <class R>
concept HasScan = requires(R runtime, Numbers in, Numbers out) { runtime.scan(in, out); };

template <class R>
concept HasSort = requires(R runtime, Numbers numbers) { runtime.sort(numbers); };

/// An object whose run() calls body(node) in dependency order.
template <class R>
concept HasGraphs = requires(R runtime, Dag dag, IndexJob body) { runtime.make_graph(dag, body).run(); };

/// As make_graph, but the order comes from each task's reads and writes alone.
template <class R>
concept HasDerivedGraphs =
    requires(R runtime, Recording tasks, IndexJob body) { runtime.derive_graph(tasks, body).run(); };

/// For runtimes that have dependencies but no reusable graph.
template <class R>
concept HasOneShotGraphs = requires(R runtime, Dag dag, IndexJob body) { runtime.run_graph_once(dag, body); };

/// An auto-reset event. Waiting suspends the job's stack.
template <class R>
concept HasSignal = requires(typename R::Signal signal) {
  signal.post();
  signal.wait();
};

/// Waiting suspends the job's stack.
template <class R>
concept HasMutex = requires(typename R::Mutex mutex) { mutex.lock(); };

/// A bounded queue, made from its capacity, whose push and pop block a plain thread.
template <class R>
concept HasChannel = requires(typename R::Channel channel, std::uint64_t item) {
  channel.push(item);
  item = channel.pop();
};

/// Plays the streaming example's game, and gives what streaming does to its 99th percentile.
template <class R>
concept HasGame = requires { R::streaming_slowdown(); };

/// Hands `job` to a thread that may be asleep, calls then(), and only then joins.
template <class R>
concept HasWake = requires(R runtime, Job job, Job then) { runtime.submit_and(job, then); };

/// Submits a job at the lowest priority, and does not wait for it.
template <class R>
concept HasBackground = requires(R runtime, Job job) { runtime.submit_background(job); };

/// fib, with each call a coroutine that awaits both of its children.
template <class R>
concept HasCoroutines = requires(R runtime, int n) { runtime.coroutine_fib(n); };

/// Attaches a chain of continuations that each add 1, starts it with 0, and returns the result.
template <class R>
concept HasContinuations = requires(R runtime, unsigned links) { runtime.count_by_continuations(links); };

/// Returns measure(), which it calls while a job is in a long timed wait.
template <class R>
concept HasTimers = requires(R runtime, double (*measure)()) { runtime.with_pending_timer(measure); };

/// Measures its own search of schedules. Nothing else can run afterwards.
template <class R>
concept HasExplorer = requires(R runtime) { runtime.explore_cost(); };

/// Measures its own profiler.
template <class R>
concept HasProfiler = requires {
  R::recording_cost();
  R::simulation_error();
};

}  // namespace bench
