#pragma once

#include "weft/jobs.hpp"

namespace weft::detail {

struct RawJob : Work {
  jobs::Job job;
  Priority priority;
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
