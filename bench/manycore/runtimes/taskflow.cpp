// Taskflow 4. Workloads are driven from a worker, since the main thread cannot help.
#include <taskflow/taskflow.hpp>
#include <vector>

// This must come after taskflow.hpp.
#include <taskflow/algorithm/for_each.hpp>

#include "manycore/main.hpp"

struct Taskflow {
  tf::Executor executor{static_cast<std::size_t>(machine::cores())};

  void host(auto f) { executor.async(f).get(); }

  void parallel_for(std::size_t n, auto body) {
    using Range = tf::IndexRange<std::size_t>;
    tf::TaskGroup group = executor.task_group();
    group.silent_async(tf::make_for_each_by_index_task(
        Range(0, n, 1), [&](Range range) { body(range.begin(), range.end()); }, tf::DefaultPartitioner()));
    group.corun();
  }

  void spawn(unsigned n, auto job) {
    tf::TaskGroup group = executor.task_group();
    for (unsigned i = 0; i < n; ++i) group.silent_async([job, i] { job(i); });
    group.corun();
  }

  void join(auto f, auto g) {
    tf::TaskGroup group = executor.task_group();
    group.silent_async(g);
    f();
    group.corun();
  }

  struct Graph {
    tf::Executor& executor;
    tf::Taskflow flow;
    void run() { executor.corun(flow); }
  };
  Graph make_graph(const bench::Dag& dag, auto body) {
    Graph graph{executor, tf::Taskflow()};
    std::vector<tf::Task> tasks;
    for (unsigned i = 0; i < dag.size(); ++i) {
      tasks.push_back(graph.flow.emplace([body, i] { body(i); }));
      for (const unsigned before : dag.predecessors[i]) tasks[before].precede(tasks[i]);
    }
    return graph;
  }

  void run_with_handles(const bench::Dag& dag, auto body) {
    tf::TaskGroup group = executor.task_group();
    std::vector<tf::AsyncTask> tasks(dag.size()), after;
    for (unsigned i = 0; i < dag.size(); ++i) {
      after.clear();
      for (const unsigned before : dag.predecessors[i]) after.push_back(tasks[before]);
      tasks[i] = group.silent_dependent_async([body, i] { body(i); }, after.begin(), after.end());
    }
    group.corun();
  }
};

int main(int argc, char** argv) {
  Taskflow runtime;
  manycore::run_rows(runtime, argc, argv);
}
