// What `this_job` refers to.
#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/cpu.hpp"
#include "scheduler/job/fault.hpp"
#include "weft/detail/access.hpp"
#include "weft/detail/origin.hpp"
#include "weft/detail/wait_queue.hpp"
#include "weft/detail/work.hpp"
#include "weft/outcome.hpp"

namespace weft::detail {

/// Seldom written, and read around every job.
struct alignas(platform::false_sharing_range) ProcessFlags {
  Relaxed<bool> cancelling;    // From Shutdown::cancel, until the scheduler is destroyed.
  Atomic<bool> frozen{false};  // See FrozenStacks.
  Relaxed<bool> exiting;       // A job has called exit().
  Relaxed<bool> forked;        // This is the child of a process that had a scheduler.
};

inline constinit ProcessFlags process_flags;

/// Whether unfinished work may never end, so that destructors must not wait for it.
inline bool is_work_abandoned() { return process_flags.exiting || process_flags.forked; }

inline bool is_cancelling_everything() { return process_flags.cancelling; }

/// A request to cancel is a flag (see flag.hpp). Those who wait on it are sleeping jobs.
inline bool is_cancel_requested(const WaitQueue& request) {
  return request.value() != 0 || is_cancelling_everything();
}

/// A job that has started. Its loops' pieces and its joins' arms share it, from any thread.
struct Job {
  const Name* label = nullptr;
  const Origin* origin = nullptr;
  JobGroup* group = nullptr;    // What cannot end without it, and so what it must not wait for.
  WaitQueue* cancel = nullptr;  // Null for a raw job.
  Access access = {};
  std::uint64_t coroutine =
      0;  // The id of the one that it is, or that started it. It may be using its locals.
  Atomic<Counted*> fault{nullptr};
  Relaxed<bool> saw_cancel = false;
  Relaxed<bool> is_shielded = false;  // What it starts or waits for now is, whatever its origin says.
  Relaxed<bool> may_be_over = false;  // Between a coroutine's steps. Other threads then follow no pointer.

  const char* name() const { return *label; }

  bool went_well() const { return fault.load() == nullptr && !saw_cancel; }

  /// For its end.
  JobResult take_result() {
    if (FaultRef failure = take_fault(fault)) return {Outcome::failed, std::move(failure)};
    return {saw_cancel ? Outcome::cancelled : Outcome::done};
  }
};

/// One layer of a stack: a job, or a piece of one that another thread has taken. Its address is what a lock
/// knows its holder by.
struct JobContext {
  JobContext* outer = nullptr;
  Job* job = nullptr;                             // Null outside any job.
  std::uint64_t started = 0;                      // In ticks, roughly.
  Relaxed<Priority> priority = Priority::normal;  // What it passes on to the work that it starts.
  Relaxed<Priority> lent = Priority::background;  // By those who wait for its mutexes.
  std::uint16_t mutexes_held = 0;
  std::uint16_t taken_back = 0;             // Jobs that its waits have run in place, and
  std::uint32_t backlog = ~0U;              // how many were queued when it last asked. See take_back.hpp.
  Relaxed<const JobGroup*> call = nullptr;  // The loop or join that it is a piece of.

  /// A loan for a mutex lasts until it holds none.
  void note_unlock() {
    if (--mutexes_held == 0) lent = Priority::background;
  }

  /// Its priority, with all that it has been lent.
  Priority urgency() const {
    const auto loan_of = [](const JobGroup* group) {
      return group != nullptr ? Priority(group->lent) : Priority::background;
    };
    return std::min(std::min<Priority>(priority, lent), loan_of(job != nullptr ? job->group : nullptr));
  }
};

/// `job "name"`, or whatever else fits, for messages.
std::string describe(const Job* job);

}  // namespace weft::detail
