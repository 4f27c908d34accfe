// The command line that every runtime's program shares. ../scaling.py drives it.
//
//   CORES=16 PROGRAM [ROW...]   prints "row NAME SLOWDOWN AWAKE" for each that the runtime can run
//
// With LOSSES set, it then prints the losses of the whole run.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "manycore/workloads.hpp"

namespace manycore {

template <class Runtime>
[[noreturn]] void run_rows(Runtime& runtime, int argc, char** argv) {
  const std::vector<std::string_view> wanted(argv + 1, argv + argc);
  const auto row = [&](const char* name, auto workload) {
    if (!wanted.empty() && std::ranges::count(wanted, std::string_view(name)) == 0) return;
    const auto run = [&] {
      const Figures figures = workload();
      std::printf("row %s %f %f\n", name, figures.slowdown, figures.awake);
    };
    if constexpr (bench::HasHost<Runtime>) {
      runtime.host(run);
    } else {
      run();
    }
  };

  row("loop_hot", [&] { return loop_hot(runtime); });
  row("loop_cold", [&] { return loop_cold(runtime); });
  row("loop_nested", [&] { return loop_nested(runtime); });
  row("spawn_2us", [&] { return spawn<100, 2>(runtime); });
  row("spawn_20us", [&] { return spawn<10, 20>(runtime); });
  if constexpr (HasSharedSpawn<Runtime>) row("spawn_shared", [&] { return spawn_shared(runtime); });
  row("join_1us", [&] { return join(runtime, 200, us); });
  row("join_20us", [&] { return join(runtime, 20, 20 * us); });
  row("graph_1us", [&] { return graph(runtime, us); });
  row("graph_5us", [&] { return graph(runtime, 5 * us); });
  row("frame", [&] { return frame(runtime); });
  if constexpr (HasOverlap<Runtime>) row("overlapped", [&] { return overlapped_frames(runtime); });
  row("handles_10us", [&] { return handles(runtime); });
  if constexpr (HasDeclaredData<Runtime>) row("data_10us", [&] { return declared_data(runtime); });

  if (std::getenv("LOSSES") != nullptr) machine::print_losses();
  std::fflush(stdout);
  std::_Exit(0);  // Simulated threads cannot be joined.
}

}  // namespace manycore
