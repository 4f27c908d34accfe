// weft: the workers and the helping main thread, with every other setting at its default.
#include <optional>
#include <weft/weft.hpp>

#include "runtimes/weft/exploring.hpp"
#include "runtimes/weft/fork_join.hpp"
#include "runtimes/weft/futures.hpp"
#include "runtimes/weft/game.hpp"
#include "runtimes/weft/graphs.hpp"
#include "runtimes/weft/locks.hpp"
#include "runtimes/weft/profiling.hpp"
#include "runtimes/weft/timers.hpp"
#include "workloads/main.hpp"

struct Weft : WeftForkJoin, WeftGraphs, WeftFutures, WeftGame, WeftLocks, WeftProfiling, WeftTimers {
  std::optional<weft::Scheduler> scheduler;

  explicit Weft(unsigned threads) : scheduler(weft::Config{.workers = threads - 1}) {}

  double explore_cost() {
    scheduler.reset();
    return time_per_explored_schedule();
  }
};

int main(int argc, char** argv) { return bench::runtime_main<Weft>(argc, argv); }
