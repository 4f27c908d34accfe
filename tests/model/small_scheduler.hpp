// The whole scheduler, with its real workers, fibers and timers. A check's own thread mostly waits at a Gate,
// where it cannot help, so a job that no worker is woken for is a deadlock.
#pragma once

#include <chrono>
#include <utility>

#include "check.hpp"
#include "scheduler/api/lifetime.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "weft/jobs.hpp"

namespace model {

using namespace std::chrono_literals;
using weft::Priority;
namespace jobs = weft::jobs;

inline constexpr Search whole_scheduler{.random_runs = 3'000};

/// A Scheduler without the reports and the profiler. Declare it after what its jobs use.
class SmallScheduler {
 public:
  explicit SmallScheduler(unsigned workers, unsigned max_fibers = 16) {
    weft::Config config;
    config.workers = workers;
    config.external_threads = 3;
    config.fibers = 0;
    config.max_fibers = max_fibers;
    config.counters = 0;
    config.stack_size = 64 * 1024;
    config.spin = 0us;
    weft::detail::UpperLayers upper_layers;
    upper_layers.abandon_promises = [](bool) {};
    weft::detail::start_scheduler(std::move(config), upper_layers);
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

/// The calling thread's slot, for a check that works on the scheduler's parts.
class Inside {
 public:
  weft::detail::Slot& slot() const { return guard_.slot(); }
  weft::detail::Registry& registry() const { return slot().registry; }

 private:
  const weft::detail::EnterGuard guard_{weft::detail::this_fiber()};
};

/// A thread that calls weft.
template <class Body>
Thread outside_thread(Body body) {
  return Thread([body] {
    body();
    weft::detail::unregister_this_thread();
  });
}

/// Runs `body` in a job, or else on the check's own thread, since the two wait in different ways.
template <class Body>
void in_a_job_or_not(Body body) {
  if (choose(2) == 0) return body();
  Gate done;
  auto job = [&] {
    body();
    done.open();
  };
  submit(job);
  done.pass();
  weft::wait_all();
}

inline Priority any_priority() { return static_cast<Priority>(static_cast<int>(choose(4))); }

}  // namespace model
