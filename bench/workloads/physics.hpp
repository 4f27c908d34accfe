// Jolt Physics stepping real scenes. These programs take the command line of main.hpp.
#pragma once

#include "physics/scene.hpp"

// After <Jolt/Jolt.h>, which the scene includes.
#include <Jolt/Core/JobSystemSingleThreaded.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "harness/measure.hpp"

namespace bench {

/// Nanoseconds a step: the median of the batches' means, so that an occasional slow step still counts. The
/// steps are fixed, since their cost changes as the stacks fall.
inline double physics_step_ns(JPH::JobSystem& jobs, physics::Scene::Size size, int batches,
                              int steps_a_batch) {
  physics::Scene scene(size);
  std::vector<double> means;
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = Clock::now();
    for (int step = 0; step < steps_a_batch; ++step) scene.step(jobs);
    means.push_back(to_ns(Clock::now() - start) / steps_a_batch);
  }

  physics::Scene reference(size);
  JPH::JobSystemSingleThreaded serial(JPH::cMaxPhysicsJobs);
  for (int step = 0; step < batches * steps_a_batch; ++step) reference.step(serial);
  check(scene.state() == reference.state(), "the bodies' final state");
  return median(means);
}

/// `Runtime` is made from a thread count, and has a Jolt job system named `jobs`.
template <class Runtime>
int physics_main(int argc, char** argv) {
  const auto threads = static_cast<unsigned>(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 0);
  const std::string_view workload = argc > 2 ? argv[2] : "";
  if (threads == 0 || (argc > 2 && workload != "jolt_small" && workload != "jolt_large")) {
    std::fprintf(stderr, "usage: %s THREADS [jolt_small | jolt_large]\n", argv[0]);
    return 2;
  }
  if (argc == 2) {
    std::puts("jolt_small us\njolt_large ms");
    return 0;
  }

  const physics::JoltLibrary jolt;
  Runtime runtime(threads);
  std::printf("%.5g\n",
              workload == "jolt_small"
                  ? physics_step_ns(runtime.jobs, physics::Scene::fifty_bodies, 41, 50) / 1e3
                  : physics_step_ns(runtime.jobs, physics::Scene::thousands_of_bodies, 21, 3) / 1e6);
  return 0;
}

}  // namespace bench
