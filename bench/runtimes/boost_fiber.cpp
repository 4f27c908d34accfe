// Boost.Fiber: the work_stealing scheduler on the main thread and the others. An idle thread spins,
// which is that scheduler's default. It has no parallel loop and no task graph. Also left out:
//   fib:  the FIFO ready queue unfolds the tree breadth first, which takes gigabytes of stacks
//   wake: the job is never stolen while the submitter's pinned dispatcher fiber heads its queue
#include <boost/fiber/all.hpp>

#include "workloads/main.hpp"

namespace fibers = boost::fibers;

// A free list of small stacks. The library's own pooled_fixedsize_stack is not thread-safe, and a
// stolen fiber ends on another thread than the one that made it.
class RecycledStack {
 public:
  boost::context::stack_context allocate() {
    std::lock_guard lock(lock_);
    if (free_.empty()) return fibers::fixedsize_stack(16 * 1024).allocate();
    auto stack = free_.back();
    free_.pop_back();
    return stack;
  }
  void deallocate(boost::context::stack_context& stack) {
    std::lock_guard lock(lock_);
    free_.push_back(stack);
  }

 private:
  static inline fibers::detail::spinlock lock_;
  static inline std::vector<boost::context::stack_context> free_;
};

struct BoostFiber {
  class Signal {
   public:
    void post() {
      std::unique_lock lock(mutex_);
      posted_ = true;
      lock.unlock();
      changed_.notify_one();
    }
    void wait() {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return posted_; });
      posted_ = false;
    }

   private:
    fibers::mutex mutex_;
    fibers::condition_variable changed_;
    bool posted_ = false;
  };
  using Mutex = fibers::mutex;

  explicit BoostFiber(unsigned threads) : stop(threads) {
    if (threads == 1) return;  // The work_stealing scheduler needs someone to steal from.
    auto join_pool = [threads] { fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(threads); };
    for (unsigned i = 1; i < threads; ++i) {
      workers.emplace_back([this, join_pool] {
        join_pool();
        stop.wait();
      });
    }
    join_pool();
  }
  ~BoostFiber() { stop.wait(); }

  // Child first: this keeps far fewer stacks alive than queueing the child does.
  static fibers::fiber start(auto f) {
    return fibers::fiber(fibers::launch::dispatch, std::allocator_arg, RecycledStack(), f);
  }

  void spawn(unsigned n, auto job) {
    std::atomic<unsigned> left = n;
    fibers::promise<void> all_done;
    auto done = all_done.get_future();
    for (unsigned i = 0; i < n; ++i)
      start([&, i] {
        job(i);
        if (--left == 0) fibers::promise<void>(std::move(all_done)).set_value();
      }).detach();
    done.wait();
  }

  static long nqueens(bench::Board board) {
    if (board.solved()) return 1;
    bench::Placements next(board);
    if (next.size == 0) return 0;
    auto solve = [&](unsigned i) { next.solutions[i] = nqueens(next.boards[i]); };
    std::array<fibers::fiber, bench::Board::size> children;
    for (unsigned i = 1; i < next.size; ++i) children[i] = start([&solve, i] { solve(i); });
    solve(0);
    for (unsigned i = 1; i < next.size; ++i) children[i].join();
    return next.total();
  }

  fibers::barrier stop;
  std::vector<std::jthread> workers;
};

int main(int argc, char** argv) { return bench::runtime_main<BoostFiber>(argc, argv); }
