// The task graphs of the workloads.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "harness/dag.hpp"
#include "manycore/machine.hpp"

namespace manycore {

using bench::Dag;

struct TimedDag : Dag {
  std::vector<double> times;  ///< By node, in nanoseconds.

  double work() const { return std::accumulate(times.begin(), times.end(), 0.0); }

  /// The least that any scheduler could take, if a node runs on one core.
  double least_time() const {
    std::vector<double> ends(times);
    for (unsigned node = 0; node < size(); ++node) {
      for (const unsigned before : predecessors[node])
        ends[node] = std::max(ends[node], ends[before] + times[node]);
    }
    return std::max(work() / machine::cores(), std::ranges::max(ends));
  }
};

/// Sixteen layers of nodes, each after three neighbours in the layer above.
inline TimedDag stencil_dag(unsigned width, double time) {
  TimedDag dag;
  for (unsigned node = 0; node < 16 * width; ++node) {
    std::vector<unsigned> after;
    for (unsigned side = 0; side < 3 && node >= width; ++side)
      after.push_back(node - node % width - width + (node + width + side - 1) % width);
    dag.add(std::move(after));
    dag.times.push_back(time);
  }
  return dag;
}

/// 40 systems in 8 stages. Each takes 50 us to 2 ms, and follows two systems of the stage before.
inline TimedDag frame_dag() {
  constexpr unsigned width = 5;
  std::mt19937 random(7);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  TimedDag dag;
  for (unsigned node = 0; node < 8 * width; ++node) {
    dag.times.push_back(100 * std::floor(500 * std::pow(40, below(1000) / 1000.0)));
    if (node < width) {
      dag.add();
    } else {
      dag.add({node - width, node - node % width - width + (node + 1 + below(width - 1)) % width});
    }
  }
  return dag;
}

}  // namespace manycore
