// What the scheduler is doing right now.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "weft/detail/compiler.hpp"

namespace weft {

/// Figures gathered while the threads run on, so they agree exactly only when the scheduler is at rest.
struct LiveStats {
  unsigned workers = 0;
  unsigned sleeping_workers = 0;
  unsigned fibers = 0;                  ///< Made so far.
  unsigned free_fibers = 0;             ///< In the pool.
  unsigned parked_fibers = 0;           ///< Waiting for something.
  unsigned ready_fibers = 0;            ///< Done waiting, and queued for a thread.
  unsigned counters_in_use = 0;         ///< From `jobs::allocate_counter`.
  std::array<std::size_t, 4> queued{};  ///< Runnable work that has not started, by `Priority`.
  std::uint64_t jobs_run = 0;           ///< Since the scheduler started, as are the rest.
  std::uint64_t steals = 0;
  std::uint64_t parks = 0;
  std::uint64_t wakeups = 0;      ///< Of sleeping threads, to take new work.
  unsigned blocking_threads = 0;  ///< In the pool for `blocking` calls now.
};

/// All zero if there is no scheduler. Any thread may call it.
WEFT_API LiveStats live_stats();

/// The text of a stall report, on demand: who waits, for what, and who holds that. Any thread may call it.
WEFT_API std::string dump_state();

}  // namespace weft
