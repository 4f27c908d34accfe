// Times the same work from C and from C++, in turns. It fails if a job costs over 1.2 times as much from C.
//
//   bench_c           with no workers, which shows the calls' own cost, and then with the default number
//   bench_c --quick   only 20 turns with no workers, and no verdict: for callgrind
#include <algorithm>
#include <cstdio>
#include <optional>
#include <string_view>
#include <vector>
#include <weft/weft.hpp>

#include "from_c.h"
#include "harness/measure.hpp"

namespace {

constexpr std::size_t cell_count = 1024;
constexpr double target = 1.2;

auto add_one(unsigned& cell) {
  return [&cell] { ++cell; };
}

void spawn_from_cpp(unsigned* cells, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) weft::schedule(add_one(cells[i]));
  weft::wait_all();
}

void spawn_named_from_cpp(unsigned* cells, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    weft::schedule({.name = "update particles", .priority = weft::Priority::high}, add_one(cells[i]));
  weft::wait_all();
}

void wait_for_each_from_cpp(unsigned* cells, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) weft::schedule(add_one(cells[i])).wait();
}

void chain_from_cpp(unsigned* cells, std::size_t count) {
  weft::JobHandle last;
  for (std::size_t i = 0; i < count; ++i) last = weft::schedule({.after = last}, add_one(cells[i]));
  last.wait();
}

void declare_from_cpp(unsigned* cells, std::size_t count) {
  const weft::Resource data("data");
  for (std::size_t i = 0; i < count; ++i) weft::schedule({.writes = data}, add_one(cells[i]));
}

void run_graph_from_cpp(unsigned* cells, std::size_t count) {
  weft::TaskGraph graph;
  for (std::size_t i = 0; i < count; ++i) graph.add(add_one(cells[i]));
  graph.run();
}

void loop_from_cpp(unsigned* cells, std::size_t count) {
  for (std::size_t first = 0; first < count; first += 16)
    weft::schedule_parallel(16, {.grain = 4}, [part = cells + first](std::size_t i) { ++part[i]; }).wait();
}

using Workload = void (*)(unsigned* cells, std::size_t count);

struct Row {
  const char* name;
  Workload from_c;
  Workload from_cpp;
  bool is_a_job = true;  // Only those have a target.
};

constexpr Row rows[] = {{"a job", spawn_from_c, spawn_from_cpp},
                        {"with a name and priority", spawn_named_from_c, spawn_named_from_cpp},
                        {"waited for at once", wait_for_each_from_c, wait_for_each_from_cpp},
                        {"after another", chain_from_c, chain_from_cpp},
                        {"with declared data", declare_from_c, declare_from_cpp},
                        {"an item of a 16-item loop", loop_from_c, loop_from_cpp},
                        {"a node, added and run once", run_graph_from_c, run_graph_from_cpp, false}};

double ns_for_each_cell(Workload workload) {
  std::vector<unsigned> cells(cell_count);
  const auto start = bench::Clock::now();
  workload(cells.data(), cells.size());
  const double time = bench::to_ns(bench::Clock::now() - start);
  bench::check(std::ranges::count(cells, 1U) == cell_count, "a job was lost or repeated");
  return time / cell_count;
}

// Says whether the target is met.
bool compare(std::optional<unsigned> workers, int turns) {
  const weft::Scheduler scheduler({.workers = workers});
  std::printf("%u workers %20s %9s %9s\n", weft::worker_count(), "", "C, ns", "C++, ns");
  bool is_met = true;
  for (const Row& row : rows) {
    std::vector<double> from_c;
    std::vector<double> from_cpp;
    for (int turn = 0; turn < turns; ++turn) {
      from_c.push_back(ns_for_each_cell(row.from_c));
      from_cpp.push_back(ns_for_each_cell(row.from_cpp));
    }
    const double ratio = bench::median(from_c) / bench::median(from_cpp);
    const bool misses = row.is_a_job && ratio > target;
    std::printf("  %-28s %9.1f %9.1f %6.2f%s\n", row.name, bench::median(from_c), bench::median(from_cpp),
                ratio, misses ? "  over the target" : "");
    is_met = is_met && !misses;
  }
  return is_met;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--quick") {
    compare(0, 20);
    return 0;
  }
  if (argc != 1) {
    std::fputs("usage: bench_c [--quick]\n", stderr);
    return 2;
  }
  const bool is_met_alone = compare(0, 1000);
  return compare({}, 1000) && is_met_alone ? 0 : 1;
}
