// Counts atomic operations, and remembers who wrote each cache line.
#pragma once

#include <atomic>
#include <cstdint>

namespace sharing {

void count_read();
void count_write(const void* address);

/// One thread's operations since it started. Other threads may read them while it lives.
struct Operations {
  std::atomic<std::uint64_t> reads{0};
  std::atomic<std::uint64_t> writes{0};
};
const Operations& operations_of_this_thread();

/// The writes of all threads between start_census() and finish_census().
struct Census {
  std::uint64_t writes = 0;
  std::uint64_t shared = 0;     ///< To lines that more than one thread wrote.
  std::uint64_t handovers = 0;  ///< To a line that another thread wrote last.
  std::uint64_t hottest = 0;    ///< The most handovers of any one line.
};
void start_census();
Census finish_census();

}  // namespace sharing
