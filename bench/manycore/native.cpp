// The real machine, to hold the simulation against.
#include <pthread.h>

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
  clockid_t cpu_clock = 0;
};

std::array<Tally, 4096> tallies;
std::atomic<std::size_t> threads_seen = 0;

Tally& claim_tally() {
  Tally& tally = tallies.at(threads_seen++);
  pthread_getcpuclockid(pthread_self(), &tally.cpu_clock);
  return tally;
}

double time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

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
  thread_local Tally& mine = claim_tally();
  // Relaxed: only this thread writes it, and it is summed after the runtime has joined the work.
  mine.worked.store(mine.worked.load(std::memory_order_relaxed) + time, std::memory_order_relaxed);
  for (const double end = now() + time; now() < end;) continue;
}

double work_done() {
  double sum = 0;
  for (std::size_t thread = 0; thread < threads_seen; ++thread) sum += tallies[thread].worked;
  return sum;
}

double time_awake() {
  // Linux charges a running thread to its process only at a timer tick, or when its own clock is read.
  for (std::size_t thread = 0; thread < threads_seen; ++thread) time_on(tallies[thread].cpu_clock);
  return time_on(CLOCK_PROCESS_CPUTIME_ID);
}

void print_losses() {}

}  // namespace machine
