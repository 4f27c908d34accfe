// Counts what would limit weft on a machine with more cores than this one.
#include <cstdio>

#include "platform/cpu.hpp"
#include "tables.hpp"

// Replaces the platform's, so that the scheduler behaves as it does when every thread has a core.
unsigned weft::detail::platform::usable_cores() { return sharing::worker_counts.back() + 1; }

int main() {
  sharing::print_writes_per_job();
  std::puts("");
  sharing::print_operations_per_step();
  std::puts(
      "\nOnly operations on weft's Atomic are counted. Left out are plain writes (job records, stacks, data\n"
      "under a lock), std::mutex, fences, system calls, and the misses of threads that only read a line.\n"
      "Threads beyond this machine's cores take turns, so empty jobs reach few of them and meet less\n"
      "contention than real cores would give. Sleeping jobs hold a thread for 100 us or more without a "
      "core.\n"
      "Counting slows the scheduler, which paces steals and sizes a loop's pieces by the clock.");
}
