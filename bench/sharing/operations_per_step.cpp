// What one submit and one failed search cost the thread that makes them.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <latch>
#include <thread>
#include <weft/weft.hpp>

#include "census.hpp"
#include "tables.hpp"

namespace sharing {
namespace {

struct Cost {
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  Cost operator-(Cost earlier) const { return {reads - earlier.reads, writes - earlier.writes}; }
  auto operator<=>(const Cost&) const = default;
};

Cost so_far(const Operations& thread) { return {thread.reads, thread.writes}; }

Cost median_of(const auto& measure) {
  std::array<Cost, 31> costs;
  std::ranges::generate(costs, measure);
  std::ranges::sort(costs);
  return costs[costs.size() / 2];
}

// A worker counts as asleep just before its last look at the queues, so the pause comes after the check.
void let_workers_fall_asleep() {
  while (weft::live_stats().sleeping_workers != weft::worker_count()) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

Cost cost_of_submit(weft::Scope& scope) {
  const Cost before = so_far(operations_of_this_thread());
  scope.spawn([] {});
  return so_far(operations_of_this_thread()) - before;
}

Cost submit_to_busy_workers() {
  std::latch all_busy(weft::worker_count()), released(1);
  weft::Scope scope;
  for (unsigned i = 0; i < weft::worker_count(); ++i) {
    scope.spawn([&] {
      all_busy.count_down();
      released.wait();
    });
  }
  all_busy.wait();
  const Cost cost = median_of([&] { return cost_of_submit(scope); });
  released.count_down();
  return cost;
}

Cost submit_to_sleeping_workers() {
  weft::Scope scope;
  return median_of([&] {
    let_workers_fall_asleep();
    return cost_of_submit(scope);
  });
}

Cost failed_search() {
  return median_of([] {
    const Operations* worker = nullptr;
    Cost at_end_of_job;
    std::latch ran(1);  // Not a wait of weft's, in which this thread would take the job itself.
    weft::Scope scope;
    scope.spawn([&] {
      worker = &operations_of_this_thread();
      at_end_of_job = so_far(*worker);
      ran.count_down();
    });
    ran.wait();
    let_workers_fall_asleep();
    return so_far(*worker) - at_end_of_job;
  });
}

void print_rows(const char* step, Cost (*measure)()) {
  for (const unsigned workers : worker_counts) {
    const weft::Scheduler scheduler({.workers = workers, .spin = std::chrono::microseconds(0)});
    const Cost cost = measure();
    std::printf("| %-26s | %7u | %5ju | %6ju |\n", step, workers, std::uintmax_t{cost.reads},
                std::uintmax_t{cost.writes});
  }
}

}  // namespace

void print_operations_per_step() {
  std::puts(
      "Atomic operations of one thread, as medians. A failed search lasts from the end of a job's body\n"
      "until its worker sleeps, with spinning off.\n\n"
      "| Step                       | Workers | Reads | Writes |\n"
      "| -------------------------- | ------- | ----- | ------ |");
  print_rows("submit, all workers busy", submit_to_busy_workers);
  print_rows("submit, all workers asleep", submit_to_sleeping_workers);
  print_rows("failed search", failed_search);
}

}  // namespace sharing
