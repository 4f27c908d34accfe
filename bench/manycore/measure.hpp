// Timing a workload against the ideal.
#pragma once

#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

#include "harness/measure.hpp"
#include "manycore/machine.hpp"

namespace manycore {

struct Figures {
  double slowdown;  ///< The median time over the least that any scheduler could take.
  double awake;     ///< The time that cores were awake over the time that they worked.
};

/// Times are in nanoseconds. A pause before each round lets the runtime's threads fall asleep.
Figures measure(double least_time, auto run, double pause_before = 0) {
  constexpr int warm_up = 3, rounds = 7;
  std::vector<double> times;
  double awake = 0, worked = 0, work_a_round = 0;
  for (int round = -warm_up; round < rounds; ++round) {
    if (round == 0) {
      awake = machine::time_awake();
      worked = machine::work_done();
    }
    if (pause_before > 0) std::this_thread::sleep_for(std::chrono::duration<double, std::nano>(pause_before));
    const double start = machine::now(), work_before = machine::work_done();
    run();
    if (round >= 0) times.push_back(machine::now() - start);
    const double work = machine::work_done() - work_before;
    if (round == -warm_up) work_a_round = work;
    bench::check(work > 0 && std::abs(work - work_a_round) <= 1, "work was lost");
  }
  return {bench::median(times) / least_time,
          (machine::time_awake() - awake) / (machine::work_done() - worked)};
}

}  // namespace manycore
