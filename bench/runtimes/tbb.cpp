// oneTBB: the workers and the helping main thread.
#include <tbb/concurrent_queue.h>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>
#include <tbb/task.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <deque>

#include "workloads/main.hpp"

struct Tbb {
  using Range = tbb::blocked_range<std::size_t>;

  tbb::global_control thread_limit;
  tbb::task_arena background;

  // Puts the main thread in an arena. A flow graph made before that gets an arena of its own and
  // runs in another order, so results would depend on which workloads had run earlier.
  explicit Tbb(unsigned threads)
      : thread_limit(tbb::global_control::max_allowed_parallelism, threads),
        background(static_cast<int>(threads), 1, tbb::task_arena::priority::low) {
    spawn(1, [](unsigned) {});
  }

  void spawn(unsigned n, auto job) {
    tbb::task_group group;
    for (unsigned i = 0; i < n; ++i) group.run([job, i] { job(i); });
    group.wait();
  }

  void spawn_from_outside(unsigned n, auto job) { spawn(n, job); }

  static long fib(int n) {
    if (n < 2) return n;
    long a = 0, b = 0;
    tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
    return a + b;
  }

  static long nqueens(bench::Board board) {
    if (board.solved()) return 1;
    bench::Placements next(board);
    if (next.size == 0) return 0;
    auto task = [&](unsigned i) { return [&next, i] { next.solutions[i] = nqueens(next.boards[i]); }; };
    tbb::task_group group;
    for (unsigned i = 1; i < next.size; ++i) group.run(task(i));
    group.run_and_wait(task(0));
    return next.total();
  }

  void start_recursion(auto root) { root(); }
  void join(auto left, auto right) { tbb::parallel_invoke(left, right); }

  void parallel_for(std::size_t n, auto body) {
    tbb::parallel_for(Range(0, n), [&](const Range& r) { body(r.begin(), r.end()); });
  }

  std::uint64_t reduce(std::size_t n, auto fold) {
    auto fold_range = [&](const Range& r, std::uint64_t sum) { return fold(r.begin(), r.end(), sum); };
    return tbb::parallel_reduce(Range(0, n), std::uint64_t{0}, fold_range, std::plus<>());
  }

  void scan(bench::Numbers in, bench::Numbers out) {
    auto scan_range = [&](Range r, std::uint64_t sum, bool is_final) {
      if (is_final) {
        for (std::size_t i = r.begin(); i < r.end(); ++i) out[i] = sum += in[i];
      } else {
        for (std::size_t i = r.begin(); i < r.end(); ++i) sum += in[i];
      }
      return sum;
    };
    tbb::parallel_scan(Range(0, in.size()), std::uint64_t{0}, scan_range, std::plus<>());
  }

  void sort(bench::Numbers numbers) { tbb::parallel_sort(numbers.begin(), numbers.end()); }

  // The lightweight policy runs successors inline instead of spawning them. That measured faster
  // for empty nodes and slower for 100 ns ones.
  class Graph {
   public:
    Graph(const bench::Dag& dag, auto body) {
      if (dag.empty_nodes)
        build(inline_nodes_, dag, body);
      else
        build(spawned_nodes_, dag, body);
    }
    void run() {
      for (auto* root : roots_) root->try_put({});
      graph_.wait_for_all();
    }

   private:
    using Message = tbb::flow::continue_msg;

    void build(auto& nodes, const bench::Dag& dag, auto body) {
      for (unsigned i = 0; i < dag.size(); ++i) {
        auto& node = nodes.emplace_back(graph_, [body, i](Message) noexcept { body(i); });
        for (unsigned before : dag.predecessors[i]) tbb::flow::make_edge(nodes[before], node);
        if (dag.predecessors[i].empty()) roots_.push_back(&node);
      }
    }

    tbb::flow::graph graph_;
    std::deque<tbb::flow::continue_node<Message, tbb::flow::lightweight>> inline_nodes_;
    std::deque<tbb::flow::continue_node<Message>> spawned_nodes_;
    std::vector<tbb::flow::receiver<Message>*> roots_;
  };
  Graph make_graph(const bench::Dag& dag, auto body) { return Graph(dag, body); }

  // Holds null, `this` once posted, or the suspended waiter.
  class Signal {
   public:
    void post() {
      if (void* waiter = state_.exchange(this))
        tbb::task::resume(static_cast<tbb::task::suspend_point>(waiter));
    }
    void wait() {
      if (state_.load() != this)
        tbb::task::suspend([this](tbb::task::suspend_point self) {
          void* empty = nullptr;
          if (!state_.compare_exchange_strong(empty, self)) tbb::task::resume(self);
        });
      state_.store(nullptr, std::memory_order_relaxed);
    }

   private:
    std::atomic<void*> state_ = nullptr;
  };

  class Channel {
   public:
    explicit Channel(std::ptrdiff_t capacity) { queue_.set_capacity(capacity); }

    void push(std::uint64_t item) { queue_.push(item); }
    std::uint64_t pop() {
      std::uint64_t item = 0;
      queue_.pop(item);
      return item;
    }

   private:
    tbb::concurrent_bounded_queue<std::uint64_t> queue_;
  };

  void submit_and(auto job, auto then) {
    tbb::task_group group;
    group.run(job);
    then();
    group.wait();
  }

  void submit_background(auto job) { background.enqueue(job); }
};

int main(int argc, char** argv) { return bench::runtime_main<Tbb>(argc, argv); }
