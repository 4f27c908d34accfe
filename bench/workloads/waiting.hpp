// Jobs that wait for each other.
#pragma once

#include <array>
#include <mutex>

#include "harness/measure.hpp"
#include "harness/runtime.hpp"

namespace bench {

/// Nanoseconds a hand-off between two jobs.
template <HasSignal Runtime>
double pingpong(Runtime& runtime) {
  constexpr unsigned hand_offs = 100'000;
  unsigned hits = 0;
  auto run = [&] {
    std::array<typename Runtime::Signal, 2> turn;
    turn[0].post();
    runtime.spawn(2, [&](unsigned me) {
      for (unsigned hit = me; hit < hand_offs; hit += 2) {
        turn[me].wait();
        check(hits++ == hit, "pingpong order");
        turn[1 - me].post();
      }
    });
  };
  return median_ns([&] { hits = 0; }, run, [&] { check(hits == hand_offs, "pingpong"); }) / hand_offs;
}

/// Nanoseconds a lock and unlock, with 64 jobs contending.
template <HasMutex Runtime>
double mutex(Runtime& runtime) {
  constexpr unsigned jobs = 64, locks_per_job = 2'000, locks = jobs * locks_per_job;
  struct alignas(128) {
    long count = 0;
    typename Runtime::Mutex mutex;
  } shared;
  auto job = [&](unsigned) {
    for (unsigned i = 0; i < locks_per_job; ++i) {
      const std::lock_guard lock(shared.mutex);
      ++shared.count;
    }
  };
  auto run = [&] { runtime.spawn(jobs, job); };
  return median_ns([&] { shared.count = 0; }, run, [&] { check(shared.count == locks, "mutex"); }) / locks;
}

}  // namespace bench
