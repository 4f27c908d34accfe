// Taskflow 4: every thread is a worker. The main thread cannot help, so workloads are driven from a worker,
// which can (corun), unless they are about outside threads. It has no priorities.
#include <taskflow/taskflow.hpp>
// The algorithms need the header above.
#include <taskflow/algorithm/for_each.hpp>
#include <taskflow/algorithm/reduce.hpp>
#include <taskflow/algorithm/scan.hpp>
#include <taskflow/algorithm/sort.hpp>

#include "workloads/main.hpp"

struct Taskflow {
  using Range = tf::IndexRange<std::size_t>;

  tf::Executor executor;

  explicit Taskflow(unsigned threads) : executor(threads) {}

  auto host(auto workload) { return executor.async(workload).get(); }

  void spawn(unsigned n, auto job) {
    tf::TaskGroup group = executor.task_group();
    for (unsigned i = 0; i < n; ++i) group.silent_async([job, i] { job(i); });
    group.corun();
  }

  void spawn_from_outside(unsigned n, auto job) {
    for (unsigned i = 0; i < n; ++i) executor.silent_async([job, i] { job(i); });
    executor.wait_for_all();
  }

  long fib(int n) {
    if (n < 2) return n;
    long a = 0;
    tf::TaskGroup group = executor.task_group();
    group.silent_async([this, &a, n] { a = fib(n - 1); });
    long b = fib(n - 2);
    group.corun();
    return a + b;
  }

  long nqueens(bench::Board board) {
    if (board.solved()) return 1;
    bench::Placements next(board);
    if (next.size == 0) return 0;
    auto solve = [&](unsigned i) { next.solutions[i] = nqueens(next.boards[i]); };
    tf::TaskGroup group = executor.task_group();
    for (unsigned i = 1; i < next.size; ++i) group.silent_async([&solve, i] { solve(i); });
    solve(0);
    group.corun();
    return next.total();
  }

  void start_recursion(auto root) { root(); }
  void join(auto left, auto right) {
    tf::TaskGroup group = executor.task_group();
    group.silent_async(left);
    right();
    group.corun();
  }

  void run_algorithm(auto task) {
    if (executor.this_worker_id() < 0) return executor.async(task).get();
    tf::TaskGroup group = executor.task_group();
    group.silent_async(task);
    group.corun();
  }

  void parallel_for(std::size_t n, auto body) {
    run_algorithm(tf::make_for_each_by_index_task(
        Range(0, n, 1), [&](Range r) { body(r.begin(), r.end()); }, tf::DefaultPartitioner()));
  }

  std::uint64_t reduce(std::size_t n, auto fold) {
    std::uint64_t total = 0;
    auto fold_range = [&](Range r, std::optional<std::uint64_t> sum) {
      return fold(r.begin(), r.end(), sum.value_or(0));
    };
    run_algorithm(tf::make_reduce_by_index_task(Range(0, n, 1), total, fold_range, std::plus<>()));
    return total;
  }

  void scan(bench::Numbers in, bench::Numbers out) {
    run_algorithm(tf::make_inclusive_scan_task(in.begin(), in.end(), out.begin(), std::plus<>()));
  }

  void sort(bench::Numbers numbers) { run_algorithm(tf::make_sort_task(numbers.begin(), numbers.end())); }

  class Graph {
   public:
    Graph(tf::Executor& executor, const bench::Dag& dag, auto body) : executor_(executor) {
      std::vector<tf::Task> tasks(dag.size());
      for (unsigned i = 0; i < dag.size(); ++i) {
        tasks[i] = flow_.emplace([body, i] { body(i); });
        for (unsigned before : dag.predecessors[i]) tasks[before].precede(tasks[i]);
      }
    }
    void run() { executor_.corun(flow_); }

   private:
    tf::Executor& executor_;
    tf::Taskflow flow_;
  };
  Graph make_graph(const bench::Dag& dag, auto body) { return Graph(executor, dag, body); }

  void submit_and(auto job, auto then) {
    executor.silent_async(job);
    then();
    executor.wait_for_all();
  }
};

int main(int argc, char** argv) { return bench::runtime_main<Taskflow>(argc, argv); }
