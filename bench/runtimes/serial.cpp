// No runtime: what the work alone costs on one thread.
#include "workloads/main.hpp"

struct Serial {
  explicit Serial(unsigned /*threads*/) {}

  void spawn(unsigned n, auto job) {
    for (unsigned i = 0; i < n; ++i) job(i);
  }

  [[gnu::noinline]] static long fib(int n) {
    if (n < 2) return n;
    volatile long a = fib(n - 1), b = fib(n - 2);  // volatile: both calls stay real calls
    return a + b;
  }

  static long nqueens(bench::Board board) {
    if (board.solved()) return 1;
    bench::Placements next(board);
    for (unsigned i = 0; i < next.size; ++i) next.solutions[i] = nqueens(next.boards[i]);
    return next.total();
  }

  void start_recursion(auto root) { root(); }
  void join(auto left, auto right) {
    left();
    right();
  }

  void parallel_for(std::size_t n, const auto& body) { body(0, n); }
  std::uint64_t reduce(std::size_t n, auto fold) { return fold(0, n, 0); }
  void scan(bench::Numbers in, bench::Numbers out) { std::inclusive_scan(in.begin(), in.end(), out.begin()); }
  void sort(bench::Numbers numbers) { std::ranges::sort(numbers); }

  template <class Body>
  struct Graph {
    unsigned size;
    Body body;
    void run() {
      for (unsigned node = 0; node < size; ++node) body(node);
    }
  };
  template <class Body>
  Graph<Body> make_graph(const bench::Dag& dag, Body body) {
    return {dag.size(), body};
  }
};

int main(int argc, char** argv) { return bench::runtime_main<Serial>(argc, argv); }
