// Many tiny jobs: flat, recursive and chained.
#pragma once

#include <barrier>
#include <thread>
#include <vector>

#include "harness/runtime.hpp"
#include "harness/work.hpp"

namespace bench {

/// Nanoseconds a job.
double spawn(HasSpawn auto& runtime) {
  constexpr unsigned jobs = 100'000;
  auto run = [&] { runtime.spawn(jobs, [](unsigned) { Tally::add(); }); };
  return median_ns(Tally::reset, run, [&] { check(Tally::total() == jobs, "spawn"); }) / jobs;
}

/// Nanoseconds a job, when four outside threads submit at once.
double burst(HasOutsideSpawn auto& runtime) {
  constexpr unsigned submitters = 4, jobs = 100'000;
  Tally::admit(submitters);
  std::barrier gate(submitters + 1);
  bool finished = false;
  auto submit_bursts = [&] {
    for (gate.arrive_and_wait(); !finished; gate.arrive_and_wait()) {
      runtime.spawn_from_outside(jobs / submitters, [](unsigned) { Tally::add(); });
      gate.arrive_and_wait();
    }
  };
  std::array<std::jthread, submitters> threads;
  for (std::jthread& thread : threads) thread = std::jthread(submit_bursts);

  auto run = [&] {
    gate.arrive_and_wait();  // They start,
    gate.arrive_and_wait();  // and they end.
  };
  const double ns = median_ns(Tally::reset, run, [&] { check(Tally::total() == jobs, "burst"); });
  finished = true;
  gate.arrive_and_wait();
  return ns / jobs;
}

inline constexpr long fib_of_30 = 832'040;

/// Milliseconds. Inputs are volatile here, so that no compiler works the answer out.
double fib(HasFib auto& runtime) {
  volatile int n = 30;
  return median_ns_to_compute(fib_of_30, "fib", [&] { return runtime.fib(n); }) / 1e6;
}

/// Milliseconds.
double coroutine_fib(HasCoroutines auto& runtime) {
  volatile int n = 30;
  return median_ns_to_compute(fib_of_30, "coroutine_fib", [&] { return runtime.coroutine_fib(n); }) / 1e6;
}

/// Milliseconds.
double nqueens(HasQueens auto& runtime) {
  volatile unsigned none = 0;
  return median_ns_to_compute(2'680L, "nqueens", [&] { return runtime.nqueens(Board{none, none, none}); }) /
         1e6;
}

/// Sums over [begin, end) by splitting it 1 to 15, with the large part on either side.
std::uint64_t lopsided_sum(HasJoin auto& runtime, std::uint64_t begin, std::uint64_t end) {
  if (end - begin == 1) return churn(begin, steps_per_100ns);
  const std::uint64_t small = (end - begin + 15) / 16;
  const std::uint64_t middle = scramble(begin + end) % 2 == 0 ? begin + small : end - small;
  std::uint64_t left = 0, right = 0;
  runtime.join([&] { left = lopsided_sum(runtime, begin, middle); },
               [&] { right = lopsided_sum(runtime, middle, end); });
  return left + right;
}

/// Milliseconds.
double unbalanced(HasJoin auto& runtime) {
  constexpr std::uint64_t leaves = 50'000;
  std::uint64_t expected = 0;
  for (std::uint64_t leaf = 0; leaf < leaves; ++leaf) expected += churn(leaf, steps_per_100ns);
  auto compute = [&] {
    std::uint64_t sum = 0;
    runtime.start_recursion([&] { sum = lopsided_sum(runtime, 0, leaves); });
    return sum;
  };
  return median_ns_to_compute(expected, "unbalanced", compute) / 1e6;
}

/// Nanoseconds to attach and run one link.
double continuations(HasContinuations auto& runtime) {
  constexpr unsigned links = 10'000;
  return median_ns_to_compute(links, "continuations", [&] { return runtime.count_by_continuations(links); }) /
         links;
}

}  // namespace bench
