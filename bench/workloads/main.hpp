// The command line that every runtime's program shares. compare.py drives it.
//
//   PROGRAM THREADS                 lists the workloads that this runtime can run, as "name unit"
//   PROGRAM THREADS WORKLOAD        prints its figure, or exits with 1 on a wrong result
//   PROGRAM THREADS recorded FILE   the same for a recorded graph
#pragma once

#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "workloads/fork_join.hpp"
#include "workloads/frames.hpp"
#include "workloads/graphs.hpp"
#include "workloads/loops.hpp"
#include "workloads/waiting.hpp"

namespace bench {

struct Workload {
  const char* name;
  const char* unit;
  std::function<double()> measure;
};

template <class Runtime>
std::vector<Workload> workloads_of(Runtime& runtime, unsigned threads, const std::string& graph_file) {
  std::vector<Workload> all;
  auto on_main = [&](const char* name, const char* unit, const auto& workload) {
    all.push_back({name, unit, [&runtime, workload] { return workload(runtime); }});
  };
  auto hosted = [&](const char* name, const char* unit, std::function<double(Runtime&)> workload) {
    on_main(name, unit, [workload = std::move(workload)](Runtime& host) {
      if constexpr (HasHost<Runtime>) {
        return host.host([&] { return workload(host); });
      } else {
        return workload(host);
      }
    });
  };

  if constexpr (HasSpawn<Runtime>) hosted("spawn", "ns", spawn<Runtime>);
  if constexpr (HasOutsideSpawn<Runtime>) on_main("burst", "ns", burst<Runtime>);
  if constexpr (HasFib<Runtime>) hosted("fib", "ms", fib<Runtime>);
  if constexpr (HasQueens<Runtime>) hosted("nqueens", "ms", nqueens<Runtime>);
  if constexpr (HasJoin<Runtime>) hosted("unbalanced", "ms", unbalanced<Runtime>);
  if constexpr (HasJoin<Runtime>) hosted("blocking_join", "ms", blocking_join<Runtime>);
  if constexpr (HasSpawn<Runtime>) hosted("blocking_spawn", "ms", blocking_spawn<Runtime>);
  if constexpr (HasCoroutines<Runtime>) hosted("coroutine_fib", "ms", coroutine_fib<Runtime>);
  if constexpr (HasContinuations<Runtime>) hosted("continuations", "ns", continuations<Runtime>);
  if constexpr (HasLoops<Runtime>) {
    hosted("for_100", "us", for_uniform<100, 5'000, Runtime>);
    hosted("for_small", "us", for_uniform<4'096, 5'000, Runtime>);
    hosted("for_100k", "us", for_uniform<100'000, 100, Runtime>);
    hosted("for_10m", "us", for_uniform<10'000'000, 2, Runtime>);
    hosted("for_front", "ms", for_uneven<Heavy::at_front, Runtime>);
    hosted("for_middle", "ms", for_uneven<Heavy::in_middle, Runtime>);
    hosted("for_skewed", "ms", for_uneven<Heavy::at_back, Runtime>);
    hosted("for_random", "ms", for_uneven<Heavy::at_random, Runtime>);
    hosted("for_nested", "us", for_nested<Runtime>);
    hosted("for_mixed", "ms", [=](Runtime& host) { return for_mixed<false>(host, threads); });
    hosted("for_wrapped", "ms", [=](Runtime& host) { return for_mixed<true>(host, threads); });
    on_main("idle_cpu", "ms", idle_cpu<Runtime>);
  }
  if constexpr (HasReduce<Runtime>) hosted("reduce", "us", reduce<Runtime>);
  if constexpr (HasScan<Runtime>) hosted("scan", "us", scan<Runtime>);
  if constexpr (HasSort<Runtime>) hosted("sort", "ms", sort<Runtime>);
  if constexpr (HasGraphs<Runtime>) {
    hosted("graph_wavefront", "ns", graph_wavefront<Runtime>);
    hosted("graph_chain", "ns", graph_chain<Runtime>);
    hosted("graph_tail", "ms", graph_tail<Runtime>);
    hosted("recorded", "x",
           [=](Runtime& host) { return graph_recorded(host, read_recording(graph_file), threads); });
  }
  if constexpr (HasGraphs<Runtime> || HasOneShotGraphs<Runtime>)
    hosted("graph_build", "ns", graph_build<Runtime>);
  if constexpr (HasSignal<Runtime>) hosted("pingpong", "ns", pingpong<Runtime>);
  if constexpr (HasMutex<Runtime>) hosted("mutex", "ns", mutex<Runtime>);
  if constexpr (HasExplorer<Runtime>)
    on_main("explore", "us", [](Runtime& host) { return host.explore_cost(); });
  if constexpr (HasProfiler<Runtime>) {
    all.push_back({"recording", "ns", Runtime::recording_cost});
    all.push_back({"simulation", "x", Runtime::simulation_error});
  }

  if (threads == 1) return all;  // The rest hand work to another thread.
  if constexpr (HasTimers<Runtime>) hosted("graph_chain_timer", "ns", graph_chain_timer<Runtime>);
  if constexpr (HasChannel<Runtime>) {
    on_main("channel_1x1", "ns", channel<1, Runtime>);
    on_main("channel_4x4", "ns", channel<4, Runtime>);
  }
  if constexpr (HasGame<Runtime>) all.push_back({"game_streaming", "x", Runtime::streaming_slowdown});
  if constexpr (HasWake<Runtime>) on_main("wake", "us", wake<Runtime>);
  if constexpr (HasBackground<Runtime>) {
    on_main("frame_p99", "ms", [=](Runtime& host) { return frame_p99(host, threads); });
  }
  return all;
}

template <class Runtime>
int runtime_main(int argc, char** argv) try {
  auto argument = [&](int i) { return std::string(i < argc ? argv[i] : ""); };
  const auto threads = static_cast<unsigned>(std::strtoul(argument(1).c_str(), nullptr, 10));
  if (threads == 0 || threads > max_threads) {
    throw std::runtime_error("usage: " + argument(0) + " THREADS [WORKLOAD [FILE]], with 1 to " +
                             std::to_string(max_threads) + " threads");
  }
  Tally::admit(threads);
  Runtime runtime(threads);
  const std::vector<Workload> workloads = workloads_of(runtime, threads, argument(3));

  if (argc == 2) {
    for (const Workload& workload : workloads) std::printf("%s %s\n", workload.name, workload.unit);
    return 0;
  }
  const auto wanted = std::ranges::find(workloads, argument(2), &Workload::name);
  if (wanted == workloads.end()) throw std::runtime_error("this runtime has no workload " + argument(2));
  std::printf("%.5g\n", wanted->measure());
  return 0;
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}

}  // namespace bench
