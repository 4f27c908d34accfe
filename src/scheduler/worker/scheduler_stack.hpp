#pragma once

#include <atomic>

#include "scheduler/job/thread.hpp"

namespace weft::detail {

/// While this lives, the thread returns to the stack that made it whenever it leaves the work loop. That is
/// where it searches and sleeps, as a thread of Go does on its g0.
struct SchedulerStack {
  struct Terms {
    const Atomic<bool>* over;  // Once this is set, the thread is wanted back.
    Levels levels;             // What it may run meanwhile.
    bool pumps = false;        // It is wanted back for its ThreadQueues too.
    bool once = false;         // It runs what it was given and the successors of that, and takes no more.
  };

  SchedulerStack(Thread& visitor, const Terms& how)
      : thread(visitor), fiber(*visitor.fiber), outer(visitor.stack), terms(how) {
    thread.stack = this;
  }
  SchedulerStack(const SchedulerStack&) = delete;
  SchedulerStack& operator=(const SchedulerStack&) = delete;
  ~SchedulerStack() { thread.stack = outer; }

  /// Whether the thread has business of its own to get back to. Relaxed: whoever sets one of these unparks
  /// the thread afterwards, and the code there loads it again before it acts.
  WEFT_ALWAYS_INLINE bool is_calling() const {
    return terms.over->load(std::memory_order_relaxed) ||
           (terms.pumps && thread.own_jobs.load(std::memory_order_relaxed) != 0);
  }
  bool takes_more_work() const { return !terms.once && !is_calling(); }

  Thread& thread;
  Fiber& fiber;
  SchedulerStack* const outer;
  Terms terms;
  Fiber* unparked = nullptr;  // The one job, if its park was called off.
};

}  // namespace weft::detail
