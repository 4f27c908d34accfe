// Where a thread is when it has no work: on the stack that it came from, searching or asleep.
#pragma once

#include <atomic>

#include "scheduler/thread.hpp"

namespace weft::detail {

enum class Pumping : bool { no, yes };

/// While this lives, the thread returns to the fiber that made it whenever it leaves the work loop.
struct Home {
  /// With no flag to end it, the thread comes home after one job.
  Home(Thread& visitor, const Atomic<bool>* end, Pumping pumps)
      : thread(visitor), fiber(*visitor.fiber), outer(visitor.home), over(end), pumping(pumps) {
    thread.home = this;
  }
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;
  ~Home() { thread.home = outer; }

  bool runs_one_job() const { return over == nullptr; }

  /// Whether the thread has business of its own to get back to. Relaxed: whoever sets one of these unparks
  /// the thread afterwards, and the code at home loads it again before it acts.
  bool is_calling() const {
    if (runs_one_job()) return false;
    return over->load(std::memory_order_relaxed) || !thread.attached.load(std::memory_order_relaxed) ||
           (pumping == Pumping::yes && thread.own_jobs.load(std::memory_order_relaxed) != 0);
  }

  bool wants_thread_back() const { return runs_one_job() || is_calling(); }

  Thread& thread;
  Fiber& fiber;
  Home* const outer;
  const Atomic<bool>* const over;
  const Pumping pumping;
  Fiber* unparked = nullptr;  // The one job, if its park was called off.
};

/// Runs queued work on pooled fibers, and sleeps when there is none, until the home is_calling(). Under a
/// lease with a slot of the thread's own.
void serve(Thread& thread, const Atomic<bool>& over, Pumping pumping);

/// How long an idle thread may spin.
float spin_limit(const Slot& slot);

void start_searching(Thread& thread);
void stop_searching(Thread& thread);

}  // namespace weft::detail
