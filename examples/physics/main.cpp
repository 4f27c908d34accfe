// Steps two Jolt scenes on Jolt's own thread pool and on weft, and checks that both end in the same state.
#include <weft/jolt.hpp>

// After <Jolt/Jolt.h>, which the adapter includes.
#include <Jolt/Core/JobSystemThreadPool.h>

#include <cstdio>
#include <string>
#include <weft/weft.hpp>

#include "options.hpp"
#include "physics/scene.hpp"
#include "stopwatch.hpp"

namespace {

using physics::Scene;

struct Result {
  double ms_per_step;
  std::string state;
};

Result simulate(Scene::Size size, int steps, JPH::JobSystem& jobs) {
  Scene scene(size);
  const double ms = milliseconds_of([&] {
    for (int step = 0; step < steps; ++step) scene.step(jobs);
  });
  return {ms / steps, scene.state()};
}

bool compare(Scene::Size size, int steps) {
  JPH::JobSystemThreadPool pool(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers,
                                static_cast<int>(weft::worker_count()));
  const Result on_pool = simulate(size, steps, pool);

  weft::JoltJobSystem adapter;
  const Result on_weft = simulate(size, steps, adapter);

  const bool same = on_weft.state == on_pool.state;
  std::printf("%6u %6d %12.3f %8.3f   %s\n", size.bodies(), steps, on_pool.ms_per_step, on_weft.ms_per_step,
              same ? "the same bits" : "DIFFERENT");
  return same;
}

}  // namespace

int main(int argc, char** argv) {
  const bool quick = wants_quick_run(argc, argv);
  const physics::JoltLibrary jolt;
  const weft::Scheduler scheduler;

  std::printf("Milliseconds per step on %u threads\n", weft::worker_count() + 1);
  std::printf("Bodies  Steps  Jolt's pool     weft   Final state\n");
  const bool small_matches = compare(Scene::fifty_bodies, quick ? 60 : 3000);
  const bool large_matches = compare(Scene::thousands_of_bodies, quick ? 8 : 180);
  return small_matches && large_matches ? 0 : 1;
}
