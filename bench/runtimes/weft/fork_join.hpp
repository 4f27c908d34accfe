// Scopes, joins and loops.
#pragma once

#include <functional>
#include <memory>
#include <weft/weft.hpp>

#include "harness/runtime.hpp"

struct WeftForkJoin {
  void spawn(unsigned n, auto job) {
    weft::Scope scope;
    for (unsigned i = 0; i < n; ++i) scope.spawn([job, i] { job(i); });
    scope.wait();
  }

  void spawn_from_outside(unsigned n, auto job) { spawn(n, job); }

  static long fib(int n) {
    if (n < 2) return n;
    long a = 0, b = 0;
    weft::join([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
    return a + b;
  }

  static long nqueens(bench::Board board) {
    if (board.solved()) return 1;
    bench::Placements next(board);
    if (next.size == 0) return 0;
    auto solve = [&](unsigned i) { next.solutions[i] = nqueens(next.boards[i]); };
    weft::Scope scope;
    for (unsigned i = 1; i < next.size; ++i) scope.spawn([&solve, i] { solve(i); });
    solve(0);
    scope.wait();
    return next.total();
  }

  void start_recursion(auto root) { root(); }
  void join(auto left, auto right) { weft::join(left, right); }

  void parallel_for(std::size_t n, auto body) {
    weft::parallel_for(n, [&](weft::Range r) { body(r.begin, r.end); });
  }

  std::uint64_t reduce(std::size_t n, auto fold) {
    auto fold_range = [&](weft::Range r, std::uint64_t sum) { return fold(r.begin, r.end, sum); };
    return weft::parallel_reduce(n, std::uint64_t{0}, fold_range, std::plus<>());
  }

  void scan(bench::Numbers in, bench::Numbers out) {
    weft::parallel_scan(in, out, std::uint64_t{0}, std::plus<>());
  }

  void sort(bench::Numbers numbers) { weft::parallel_sort(numbers); }

  void submit_and(auto job, auto then) {
    weft::Scope scope;
    scope.spawn(job);
    then();
    scope.wait();
  }

  template <class Job>
  void submit_background(Job job) {
    auto run_and_free = [](void* owned) { (*std::unique_ptr<Job>(static_cast<Job*>(owned)))(); };
    weft::jobs::run({run_and_free, new Job(job)}, weft::Priority::background);
  }
};
