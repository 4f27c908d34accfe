// The whole scheduler, with its real workers, fibers and timers. A check's own thread mostly waits at a Gate,
// where it cannot help, so a job that no worker is woken for is a deadlock.
#pragma once

#include <chrono>
#include <utility>

#include "check.hpp"
#include "scheduler/core.hpp"
#include "scheduler/lease.hpp"
#include "weft/jobs.hpp"

namespace model {

using namespace std::chrono_literals;
using weft::Priority;
namespace jobs = weft::jobs;

inline constexpr Search whole_scheduler{.random_runs = 3'000};

/// A Scheduler without the layers above it. Declare it after what its jobs use.
class SmallScheduler {
 public:
  explicit SmallScheduler(unsigned workers, unsigned max_fibers = 16) {
    weft::Config config;
    config.workers = workers;
    config.external_threads = 2;
    config.fibers = 0;
    config.max_fibers = max_fibers;
    config.counters = 0;
    config.stack_size = 64 * 1024;
    config.spin = 0us;
    weft::detail::Hooks hooks;
    hooks.abandon_promises = [](bool) {};
    weft::detail::start_scheduler(std::move(config), hooks);
  }

  ~SmallScheduler() {
    weft::detail::shut_down_scheduler(weft::Shutdown::drain);
    weft::detail::destroy_scheduler();
    weft::detail::unregister_this_thread();
  }
};

template <class Body>
bool submit(Body& body, Priority priority = Priority::normal, jobs::Counter* counter = nullptr) {
  return jobs::run({[](void* erased) { (*static_cast<Body*>(erased))(); }, &body}, priority, counter);
}

// A thread starts to skip by itself only after hundreds of jobs.
inline void maybe_skip_fences() {
  const weft::detail::Lease lease(weft::detail::this_fiber());
  if (choose(2) == 0 && lease.slot().fence.is_fencing()) lease.slot().fence.start_skipping();
}

inline Priority any_priority() { return static_cast<Priority>(static_cast<int>(choose(4))); }

}  // namespace model
