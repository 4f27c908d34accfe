// What a workload sees of the machine: the simulated one in model/, or the real one in native.cpp.
// Times are in nanoseconds.
#pragma once

namespace machine {

/// From the environment variable CORES.
int cores();

/// This core's time.
double now();

/// Keeps this core busy for so long, touching no shared memory.
void work(double time);

/// The sum of all those times.
double work_done();

/// The sum over all cores of the time that they have been awake.
double time_awake();

/// Prints the call sites that lost most time to cache misses and spinning, as "loss SHARE ADDRESS".
void print_losses();

}  // namespace machine
