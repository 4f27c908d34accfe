// The real machine, to hold the simulation against.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "manycore/machine.hpp"

namespace machine {
namespace {

struct alignas(128) Tally {
  std::atomic<double> worked = 0;
};

std::array<Tally, 4096> tallies;
std::atomic<std::size_t> threads_seen = 0;

}  // namespace

int cores() {
  static const char* const text = std::getenv("CORES");
  static const int count = text ? std::atoi(text) : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(count, 1);
}

double now() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void work(double time) {
  thread_local Tally& mine = tallies.at(threads_seen++);
  // Relaxed: only this thread writes it, and it is summed after the runtime has joined the work.
  mine.worked.store(mine.worked.load(std::memory_order_relaxed) + time, std::memory_order_relaxed);
  for (const double end = now() + time; now() < end;) continue;
}

double work_done() {
  double sum = 0;
  for (std::size_t thread = 0; thread < threads_seen; ++thread) sum += tallies[thread].worked;
  return sum;
}

double time_awake() { return 1e9 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void print_losses() {}

}  // namespace machine
