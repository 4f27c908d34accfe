// How fast explore tries schedules.
#pragma once

#include <mutex>
#include <weft/weft.hpp>

#include "harness/measure.hpp"

/// Microseconds a schedule of ten jobs that contend for a mutex. No scheduler may be alive.
inline double time_per_explored_schedule() {
  constexpr unsigned runs = 1000, jobs = 10;
  auto test = [] {
    weft::Mutex mutex;
    unsigned total = 0;
    weft::Scope scope;
    for (unsigned i = 0; i < jobs; ++i) {
      scope.spawn([&] {
        const std::lock_guard lock(mutex);
        ++total;
      });
    }
    scope.wait();
    return total == jobs;
  };
  auto passes = [&] { return !weft::explore({.runs = runs}, test); };
  return bench::median_ns_to_compute(true, "explore", passes) / runs / 1000;
}
