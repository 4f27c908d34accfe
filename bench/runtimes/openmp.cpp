// OpenMP: one team, the main thread included. Nested regions are inactive by default, so an inner loop runs
// on the thread that meets it. The default wait policy spins, so there is no wake-up to measure.
#include <omp.h>

#include "workloads/main.hpp"

struct OpenMp {
  explicit OpenMp(unsigned threads) { omp_set_num_threads(static_cast<int>(threads)); }

  // Runs f on the main thread while the rest of the team executes the tasks it creates.
  static void with_team(auto f) {
#pragma omp parallel
#pragma omp master
    f();
  }

  void spawn(unsigned n, auto job) {
    with_team([&] {
      for (unsigned i = 0; i < n; ++i) {
#pragma omp task firstprivate(job, i)
        job(i);
      }
    });
  }

  static long fib_task(int n) {
    if (n < 2) return n;
    long a = 0;
#pragma omp task shared(a)
    a = fib_task(n - 1);
    long b = fib_task(n - 2);
#pragma omp taskwait
    return a + b;
  }
  long fib(int n) {
    long result = 0;
    with_team([&] { result = fib_task(n); });
    return result;
  }

  static long nqueens_task(bench::Board board) {
    if (board.solved()) return 1;
    bench::Placements next(board);
    if (next.size == 0) return 0;
    for (unsigned i = 1; i < next.size; ++i) {
#pragma omp task shared(next)
      next.solutions[i] = nqueens_task(next.boards[i]);
    }
    next.solutions[0] = nqueens_task(next.boards[0]);
#pragma omp taskwait
    return next.total();
  }
  long nqueens(bench::Board board) {
    long result = 0;
    with_team([&] { result = nqueens_task(board); });
    return result;
  }

  void start_recursion(auto root) { with_team(root); }
  void join(auto left, auto right) {
#pragma omp task firstprivate(left)
    left();
    right();
#pragma omp taskwait
  }

  // The default schedule (static, one block per thread), spelled out so the body gets a range.
  void parallel_for(std::size_t n, const auto& body) {
#pragma omp parallel
    {
      const auto me = static_cast<std::size_t>(omp_get_thread_num());
      const auto team = static_cast<std::size_t>(omp_get_num_threads());
      body(n * me / team, n * (me + 1) / team);
    }
  }

  std::uint64_t reduce(std::size_t n, auto fold) {
    std::atomic<std::uint64_t> sum = 0;
    parallel_for(n, [&](std::size_t begin, std::size_t end) { sum += fold(begin, end, 0); });
    return sum;
  }

  void scan(bench::Numbers in, bench::Numbers out) {
    std::uint64_t sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (std::size_t i = 0; i < in.size(); ++i) {
      sum += in[i];
#pragma omp scan inclusive(sum)
      out[i] = sum;
    }
  }

  void run_graph_once(const bench::Dag& dag, auto body) {
    std::vector<char> tokens(dag.size());
    with_team([&] {
      [[maybe_unused]] char* token = tokens.data();
      for (unsigned i = 0; i < dag.size(); ++i) {
        [[maybe_unused]] const unsigned* before = dag.predecessors[i].data();
        const int count = static_cast<int>(dag.predecessors[i].size());
#pragma omp task firstprivate(body, i) depend(out : token[i]) \
    depend(iterator(k = 0 : count), in : token[before[k]])
        body(i);
      }
    });
  }
};

int main(int argc, char** argv) { return bench::runtime_main<OpenMp>(argc, argv); }
