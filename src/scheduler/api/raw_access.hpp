#pragma once

#include "weft/detail/origin.hpp"
#include "weft/jobs.hpp"

namespace weft::detail {

struct RawJob : Work {
  RawJob(const Work& work, const jobs::Job& job, std::source_location site, Priority its_priority)
      : Work{work.run, work.group},
        function(job.function),
        argument(job.argument),
        name(job.name != nullptr ? Name(job.name) : Name(site)),
        priority(its_priority) {}

  void (*function)(void* argument);
  void* argument;
  [[no_unique_address]] Name name;
  Priority priority;
  Origin origin;
};

Work* run_raw_job(Work& work, Fiber& self, Priority priority);

/// The library's way into the raw types.
struct RawAccess {
  static CounterState& state_of(jobs::Counter& counter) { return counter.state_; }
  static Fiber* unwrap(jobs::Fiber handle) { return handle.fiber_; }

  static jobs::Fiber wrap(Fiber& fiber) {
    jobs::Fiber handle;
    handle.fiber_ = &fiber;
    return handle;
  }
};

}  // namespace weft::detail
