// What `this_job` refers to.
#pragma once

#include "scheduler/alerts.hpp"
#include "scheduler/fault.hpp"
#include "weft/detail/access.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/wait_queue.hpp"
#include "weft/outcome.hpp"
#include "weft/priority.hpp"

namespace weft::detail {

inline bool is_cancelling_everything() { return alerts.has(Alert::cancelling); }

/// A request to cancel is a flag (see flag.hpp). Those who wait on it are sleeping jobs.
inline bool is_cancel_requested(const WaitQueue& request) {
  return request.value() != 0 || is_cancelling_everything();
}

/// How a job ended.
struct Verdict {
  Outcome outcome = Outcome::done;
  FaultRef fault = {};
};

/// A job that has started. Its loops' pieces and its joins' arms share it, from any thread.
struct Job {
  const char* name = nullptr;
  const void* group = nullptr;  // What cannot end without it, and so what it must not wait for.
  WaitQueue* cancel = nullptr;  // Null for a raw job.
  Access access = {};
  Atomic<Counted*> fault{nullptr};
  Relaxed<bool> saw_cancel = false;

  bool went_well() const { return fault.load() == nullptr && !saw_cancel; }

  /// For its end.
  Verdict take_verdict() {
    if (FaultRef failure = take_fault(fault)) return {Outcome::failed, std::move(failure)};
    return {saw_cancel ? Outcome::cancelled : Outcome::done};
  }
};

/// One layer of a stack: a job, or a piece of one that another thread has taken. Its address is what a lock
/// knows its holder by.
struct Frame {
  Frame* outer = nullptr;
  Job* job = nullptr;  // Null outside any job.
  Priority priority = Priority::normal;
};

/// `job "name"`, or whatever else fits, for messages.
std::string describe(const Job* job);

}  // namespace weft::detail
