// Jolt's own thread pool: its threads and the calling thread.
#include "workloads/physics.hpp"

// After <Jolt/Jolt.h>, which the workload includes.
#include <Jolt/Core/JobSystemThreadPool.h>

struct JoltPool {
  JPH::JobSystemThreadPool jobs;

  explicit JoltPool(unsigned threads)
      : jobs(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, static_cast<int>(threads) - 1) {}
};

int main(int argc, char** argv) { return bench::physics_main<JoltPool>(argc, argv); }
