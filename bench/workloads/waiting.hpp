// Jobs that wait, for each other or in the OS.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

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

/// Nanoseconds an item, through a queue of 256 with so many plain threads at each end.
template <unsigned Pairs, HasChannel Runtime>
double channel(Runtime&) {
  constexpr std::uint64_t items = 200'000, each = items / Pairs;
  typename Runtime::Channel queue(256);
  auto pass_all = [&] {
    std::atomic<std::uint64_t> total = 0;
    std::vector<std::jthread> threads;
    for (unsigned pair = 0; pair < Pairs; ++pair) {
      threads.emplace_back([&] {
        for (std::uint64_t item = 1; item <= each; ++item) queue.push(item);
      });
      threads.emplace_back([&] {
        std::uint64_t sum = 0;
        for (std::uint64_t item = 0; item < each; ++item) sum += queue.pop();
        total += sum;
      });
    }
    threads.clear();
    return total.load();
  };
  return median_ns_to_compute(Pairs * each * (each + 1) / 2, "channel", pass_all) / items;
}

inline constexpr unsigned blocking_leaves = 64;

/// Milliseconds for run(leaf), which must call `leaf` that many times. Each call blocks its thread for 50.
double time_blocking_leaves(auto run) {
  std::atomic<unsigned> ended = 0;
  auto leaf = [&] {
    std::this_thread::sleep_for(50ms);
    ++ended;
  };
  auto verify = [&] { check(ended == blocking_leaves, "blocking leaves"); };
  return median_ns([&] { ended = 0; }, [&] { run(leaf); }, verify) / 1e6;
}

void join_leaves(HasJoin auto& runtime, unsigned leaves, const auto& leaf) {
  if (leaves == 1) return leaf();
  auto half = [&] { join_leaves(runtime, leaves / 2, leaf); };
  runtime.join(half, half);
}

double blocking_join(HasJoin auto& runtime) {
  return time_blocking_leaves([&](const auto& leaf) {
    runtime.start_recursion([&] { join_leaves(runtime, blocking_leaves, leaf); });
  });
}

double blocking_spawn(HasSpawn auto& runtime) {
  return time_blocking_leaves(
      [&](const auto& leaf) { runtime.spawn(blocking_leaves, [&](unsigned) { leaf(); }); });
}

}  // namespace bench
