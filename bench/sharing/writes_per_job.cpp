// How often the jobs of four workloads make threads write to the same cache lines.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <numeric>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

#include "census.hpp"
#include "tables.hpp"

namespace sharing {
namespace {

/// A sleeping job holds its thread but no core, so all the workers can be busy at once.
struct Load {
  const char* name;
  std::chrono::microseconds sleep;
  unsigned jobs = 0;
  unsigned jobs_per_thread = 0;
};

// Only the last keeps every thread supplied, and gives each as much to do however many there are.
constexpr std::array loads{
    Load{.name = "empty", .sleep = {}, .jobs = 16'384},
    Load{.name = "sleeping", .sleep = std::chrono::microseconds(100), .jobs = 16'384},
    Load{.name = "scaled", .sleep = std::chrono::microseconds(1'000), .jobs_per_thread = 1'024}};

class Body {
 public:
  explicit Body(std::chrono::microseconds sleep) : sleep_(sleep), calls_(weft::slot_count()) {}

  void operator()() {
    ++calls_[weft::thread_slot()];
    std::this_thread::sleep_for(sleep_);
  }

  void reset() { std::ranges::fill(calls_, 0); }
  unsigned calls() const { return std::reduce(calls_.begin(), calls_.end()); }
  long threads() const {
    return std::ranges::count_if(calls_, [](unsigned calls) { return calls != 0; });
  }

 private:
  std::chrono::microseconds sleep_;
  std::vector<unsigned> calls_;  // By slot.
};

void spawn(unsigned job_count, Body& body) {
  weft::Scope scope;
  for (unsigned i = 0; i < job_count; ++i) scope.spawn([&body] { body(); });
  scope.wait();
}

// Splits in the golden ratio, as fib does, but for any number of leaves.
void fib(unsigned leaves, Body& body) {
  if (leaves == 1) return body();
  const auto larger = static_cast<unsigned>(std::lround(leaves / std::numbers::phi));
  weft::join([&] { fib(larger, body); }, [&] { fib(leaves - larger, body); });
}

// 128 nodes deep, and as wide as it takes.
weft::TaskGraph make_wavefront(unsigned job_count, Body& body) {
  const unsigned side = job_count / 128;
  weft::TaskGraph graph;
  std::vector<weft::Node> nodes(job_count);
  for (unsigned i = 0; i < job_count; ++i) {
    nodes[i] = graph.add([&body] { body(); });
    if (i % side != 0) nodes[i].after(nodes[i - 1]);
    if (i >= side) nodes[i].after(nodes[i - side]);
  }
  return graph;
}

enum class Workload { spawn, fib, loop, graph };
constexpr std::array workload_names{"spawn", "fib", "loop", "graph"};

void print_row(Workload workload, const Load& load, unsigned workers) {
  const unsigned job_count = load.jobs + load.jobs_per_thread * (workers + 1);
  const weft::Scheduler scheduler({.workers = workers});
  Body body(load.sleep);
  weft::TaskGraph graph = workload == Workload::graph ? make_wavefront(job_count, body) : weft::TaskGraph();
  const auto run = [&] {
    switch (workload) {
      case Workload::spawn: spawn(job_count, body); break;
      case Workload::fib: fib(job_count, body); break;
      case Workload::loop: weft::parallel_for(job_count, [&](std::size_t) { body(); }); break;
      case Workload::graph: graph.run(); break;
    }
  };

  run();  // Fills the pools, and teaches the loop and the graph what a job costs.
  body.reset();
  start_census();
  run();
  const Census census = finish_census();

  const char* const name = workload_names.at(static_cast<std::size_t>(workload));
  if (body.calls() != job_count) {
    std::fprintf(stderr, "%s ran the wrong number of jobs: %u\n", name, body.calls());
    std::abort();
  }
  const auto per_job = [&](std::uint64_t count) { return static_cast<double>(count) / body.calls(); };
  std::printf("| %-8s | %-8s | %7u | %7ld | %6.3f | %6.3f | %9.3f | %12.3f |\n", name, load.name, workers,
              body.threads(), per_job(census.writes), per_job(census.shared), per_job(census.handovers),
              per_job(census.hottest));
}

}  // namespace

void print_writes_per_job() {
  std::puts(
      "Atomic writes per job. A job is a spawn, a leaf of fib, an item of a loop or a node of a wavefront.\n"
      "Threads: those that ran a job. Shared: to cache lines that another thread also wrote.\n"
      "Handovers: to a line that another thread wrote last. Hottest line: the most handovers of one line.\n\n"
      "| Workload | Jobs     | Workers | Threads | Writes | Shared | Handovers | Hottest line |\n"
      "| -------- | -------- | ------- | ------- | ------ | ------ | --------- | ------------ |");
  for (const Workload workload : {Workload::spawn, Workload::fib, Workload::loop, Workload::graph}) {
    for (const Load& load : loads) {
      for (const unsigned workers : worker_counts) print_row(workload, load, workers);
    }
  }
}

}  // namespace sharing
