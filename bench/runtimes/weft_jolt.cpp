// Jolt on weft: the workers and the calling thread, with every other setting at its default.
#include <weft/jolt.hpp>
#include <weft/weft.hpp>

#include "workloads/physics.hpp"

struct WeftJolt {
  weft::Scheduler scheduler;
  weft::JoltJobSystem jobs;

  explicit WeftJolt(unsigned threads) : scheduler({.workers = threads - 1}) {}
};

int main(int argc, char** argv) { return bench::physics_main<WeftJolt>(argc, argv); }
