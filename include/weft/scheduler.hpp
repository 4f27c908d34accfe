// The scheduler's lifetime and settings, and the threads that take part in it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <optional>

#include "weft/detail/compiler.hpp"

namespace weft {

/// The settings of a `Scheduler`. One that cannot work is a `bad_config` diagnostic.
struct Config {
  /// Threads to start, at most 4096. Unset: the usable cores less one, and at least 1. With 0, whoever waits
  /// runs everything. The environment variable `WEFT_WORKERS` overrides it.
  std::optional<unsigned> workers = {};
  /// Slots for threads that are not workers, the scheduler's own among them: 1 to 4096.
  unsigned external_threads = 8;
  /// Fibers made at the start.
  unsigned fibers = 256;
  /// The pool grows to this many. There, no job starts until a fiber is free.
  unsigned max_fibers = 16384;
  /// Bytes reserved for each fiber and committed on use; at least 16 KB. A job starts with half of it.
  std::size_t stack_size = 512 * 1024;
  /// Counters that `jobs::allocate_counter` has ready at the start. The pool grows.
  unsigned counters = 8192;
  /// Background jobs that may run at once. Unset: `workers` less one, and at least 1.
  std::optional<unsigned> max_background = {};
  /// The longest that an idle thread spins before it sleeps. Unset: as long as has been paying.
  std::optional<std::chrono::microseconds> spin = {};
  /// How long something may wait in a cycle, or while nothing runs, before that is a `stall`. 0: never
  /// report.
  std::chrono::milliseconds stall_timeout{5000};
  /// Whether `Tracked` checks its users.
  bool check_access = true;
  /// For tests: perturbs the order and placement of jobs. `WEFT_SHUFFLE` overrides it.
  std::optional<std::uint64_t> shuffle_seed = {};
  /// Where pools, queues and graphs get their memory; null for `operator new`. It is called by one thread at
  /// a time, and must outlive the scheduler and every handle, future and graph made under it.
  std::pmr::memory_resource* memory = nullptr;
  /// Called on each worker before its first job.
  std::function<void(unsigned slot)> on_worker_start = {};
  /// Called on each worker after its last job.
  std::function<void(unsigned slot)> on_worker_stop = {};
  /// The most threads that run `blocking` calls at once: 1 to 4096. They are started as they are needed.
  unsigned blocking_threads = 16;
  /// How long such a thread stays when it has nothing to do.
  std::chrono::milliseconds blocking_keep_alive{2000};
  /// An exception that escapes from a job, a loop's body or an arm of `join` calls `std::terminate` where it
  /// was thrown, so that a crash dump shows that stack. `Cancelled` does not.
  bool crash_on_exception = false;
};

/// What `Scheduler::shutdown` does with unfinished work.
enum class Shutdown {
  drain,   ///< Lets it finish.
  cancel,  ///< First cancels all of it but raw jobs.
};

/// Runs jobs. A process has one at a time, and the free functions use it. Jobs start with the floating-point
/// modes of the thread that constructed it.
class WEFT_API Scheduler {
 public:
  /// Starts the workers. The calling thread takes an external slot.
  explicit Scheduler(Config config = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Calls `shutdown(Shutdown::drain)`.
  ~Scheduler();

  /// Refuses new work from outside jobs, waits for the rest, cancels what hangs on unset promises, and joins
  /// the workers. Afterwards loops and `join` run serially. May be called again, but not in a job.
  void shutdown(Shutdown how);
};

/// Waits until no job is unfinished, blocked and suspended ones included. In a job it is `wait_misuse`.
WEFT_API void wait_all();

/// How many workers the scheduler has; 0 if there is no scheduler.
WEFT_API unsigned worker_count();

/// Workers plus external threads: the size for arrays indexed by `thread_slot()`. 0 if there is no scheduler.
WEFT_API unsigned slot_count();

/// This OS thread's slot, which it takes if it has none. Ask again after any wait: a job may have moved.
WEFT_API unsigned thread_slot();

/// Whether this OS thread is one of the scheduler's own.
WEFT_API bool is_worker_thread();

/// Takes a slot for this thread, if it has none and one is free, and gives that back at the end. Without one
/// of these a thread takes a slot when it first needs one, and keeps it until it exits.
class WEFT_API ExternalThread {
 public:
  [[nodiscard]] ExternalThread();
  ExternalThread(const ExternalThread&) = delete;
  ExternalThread& operator=(const ExternalThread&) = delete;
  ~ExternalThread();

 private:
  bool took_slot_;
};

}  // namespace weft
