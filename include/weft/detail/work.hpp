#pragma once

#include "weft/priority.hpp"

namespace weft::detail {

struct Fiber;

/// Whatever a run queue can hold: the head of a job's record, or a fiber that is ready to go on.
struct Work {
  /// Does the work on `fiber`. May return more work of the same band, which has become runnable and is not
  /// queued: the caller runs it or queues it.
  using Run = Work* (*)(Work& self, Fiber& fiber, Priority band);

  Run run = nullptr;            // Null for a fiber, or a bundle of jobs.
  Work* next = nullptr;         // While it is in a list.
  const void* group = nullptr;  // What cannot end without it. A waiter for that may run it in place.
};

}  // namespace weft::detail
