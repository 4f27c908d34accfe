// The model checker, as the shadow headers and the checks see it. Only checker.cpp includes Relacy, whose
// macros would rewrite weft's sources.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <source_location>
#include <string>

namespace model {

using Site = std::source_location;
using Order = std::memory_order;

/// How hard to look. All threads of a check take turns on one OS thread.
struct Search {
  unsigned random_runs = 0;
  unsigned preemptions = 0;  // If not 0: instead, every schedule with at most this many.
};

struct Result {
  std::uint64_t runs = 0;
  std::string failure;  // Empty if there was none. After one, the process is unfit for another search.
};

Result search(void (*check)(), Search how, bool traced);

/// Fails the check unless `holds`.
void require(bool holds, Site site = Site::current());

/// A number below `options`; the search tries each.
unsigned choose(unsigned options);

/// A point where another thread may take over. The operations on a Location have none of their own.
void step();

/// One turn of a spin loop: others get to run, and stale values run out.
void pause();

/// In a random run, a pause(). The bounded search preempts here anyway.
void dawdle();

/// How often this has been called in the present run.
std::uint64_t count_clock_reading();

/// Numbers addresses in the order in which the run meets them. In some random runs all get the same.
std::uint64_t number_of(const void* address);

/// Ties an atomic to its history in the present run. The history starts at the first use that could race, so
/// that atomics may be `constinit`, and a scheduler's thousands of unused ones cost nothing.
struct Location {
  std::uint32_t run = 0;
  std::uint32_t index = 0;
};

/// `latest` is the atomic's newest value, which the caller keeps.
std::uint64_t load(Location& location, std::uint64_t latest, Order order, Site site);
void load_latest(Location& location, std::uint64_t latest, Order order, Site site);
void store(Location& location, std::uint64_t latest, std::uint64_t value, Order order, Site site);
void exchange(Location& location, std::uint64_t latest, std::uint64_t value, Order order, Site site);
bool fails_spuriously();

/// Fails unless every use of the atomic happened before this. So does any later use.
void destroy(Location& location);

/// An access to memory that is not atomic. It fails if it races with another.
void read_plain(Location& location, Site site);
void write_plain(Location& location, Site site);

enum class Fence { full, light, heavy };
void fence(Fence kind, Site site);

/// Blocks until wake(), and orders no memory. False if it is `timed` and the search chose a time-out.
bool block_on(const void* address, bool timed);
void wake(const void* address, bool all);

/// A check has three threads at most besides its own.
class Thread {
 public:
  explicit Thread(std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();  // Joins it.

 private:
  std::function<void()> body_;
  void* handle_;
};

/// Exchanges the thread_local state of the code under test with `saved`. Defined in os.cpp.
void swap_thread_state(void*& saved);

/// Forgets what the last run left in them. Defined in os.cpp.
void reset_thread_records();

enum class Access { load, store, update, failed_update, fence };

/// The order to run an operation with: `written`, unless it is the one being weakened. A relaxed fence is
/// none. Defined in main.cpp.
Order order_at(Site site, Access access, Order written);

}  // namespace model
