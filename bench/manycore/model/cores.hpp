// Each simulated thread has a core and a clock of its own. All run on one OS thread, and the one whose clock
// is earliest goes next, so a run is repeatable.
#pragma once

#include <atomic>
#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <limits>
#include <span>

namespace machine {

inline constexpr double never = std::numeric_limits<double>::infinity();

struct Core {
  double now = 0;
  double due = 0;          // When it runs next, while another is running.
  double stores_done = 0;  // When its store buffer will be empty.
  double slept = 0;
  double asleep_since = 0;
  const void* waits_on = nullptr;
  bool is_asleep = false;
  bool was_woken = false;
  boost::context::detail::fcontext_t context = nullptr;
  std::atomic<std::uint64_t> thread_pointer = 0;  // Locates its thread-local storage.
  void* (*entry)(void*) = nullptr;
  void* argument = nullptr;
};

/// The core that is running.
extern constinit Core* me;

std::span<Core> started_cores();

/// The core that start_core() will start, or null if there are no more.
Core* next_core();
void start_core(void* (*entry)(void*), void* argument);

/// Lets the cores that are behind this one catch up. It comes before anything that they could observe.
void keep_order();

/// False if the deadline came before a wake().
bool sleep_on(const void* address, double deadline);

/// The two futex calls.
bool wait(const void* address, std::uint32_t expected, double deadline = never);
int wake(const void* address, int most);

}  // namespace machine
