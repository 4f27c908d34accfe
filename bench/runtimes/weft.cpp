// weft: the workers and the helping main thread, with every other setting at its default.
#include <weft/weft.hpp>

#include "runtimes/weft/fork_join.hpp"
#include "runtimes/weft/futures.hpp"
#include "runtimes/weft/graphs.hpp"
#include "runtimes/weft/locks.hpp"
#include "runtimes/weft/profiling.hpp"
#include "workloads/main.hpp"

struct Weft : WeftForkJoin, WeftGraphs, WeftFutures, WeftLocks, WeftProfiling {
  weft::Scheduler scheduler;

  explicit Weft(unsigned threads) : scheduler({.workers = threads - 1}) {}
};

int main(int argc, char** argv) { return bench::main<Weft>(argc, argv); }
