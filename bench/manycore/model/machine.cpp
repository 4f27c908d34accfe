// The simulated machine, as a workload sees it.
#include "manycore/machine.hpp"

#include <algorithm>
#include <cstdlib>

#include "manycore/model/cores.hpp"
#include "manycore/model/costs.hpp"

namespace machine {
namespace {

constinit double worked = 0;

}  // namespace

int cores() {
  static const char* const text = std::getenv("CORES");
  static const int count = text ? std::clamp(std::atoi(text), 1, max_cores) : 16;
  return count;
}

double now() { return me->now; }

void work(double time) {
  worked += time;
  me->now += time;
  keep_order();
}

double work_done() { return worked; }

double time_awake() {
  double sum = 0;
  for (const Core& core : started_cores()) sum += (core.is_asleep ? core.asleep_since : me->now) - core.slept;
  return sum;
}

}  // namespace machine
