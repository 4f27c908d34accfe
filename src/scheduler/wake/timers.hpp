// The deadlines of all timed waits. They belong to the process, since locks work without a scheduler.
//
// No thread is set aside for them. Busy threads fire them between jobs, and of the sleeping threads one, the
// watcher, sleeps only until the earliest.
#pragma once

#include <cstddef>

#include "base/function_ref.hpp"
#include "scheduler/wake/timer_summary.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/origin.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft::detail {

struct Timer {
  static constexpr std::size_t not_pending = ~std::size_t{0};

  Waiter* waiter = nullptr;
  Deadline deadline = never;        // Or `never` for a blocked thread, which minds its own.
  const Origin* sleeper = nullptr;  // Of a job in a sleep that cancelling ends.
  std::size_t position = not_pending;
};

namespace timers {

/// Calls `enlist`, and if that is true starts the timer. Neither the timer nor the waiter's stop() can get
/// ahead of the other half. The timer may be gone by the time this returns.
bool start(Timer& timer, FunctionRef<bool()> enlist);

/// For the waiter, however its wait has ended. If that was by the timer, it also takes it off `queue`.
/// Says whether it was.
bool stop(Timer& timer, WaitQueue* queue);

void fire_until(Deadline time);

inline void fire_due() {
  if (earliest() != never) [[unlikely]] {
    fire_until(now());
  }
}

/// Times out every sleep of a job that can be cancelled, or only those that `group`'s cancel() reaches.
void cut_sleeps_short(const GroupState* group = nullptr);

/// For a simulation that is abandoned: no pending timer will fire.
void forget_all();

/// Makes a thread that is going to sleep the watcher, if one is needed. It is unparked when the deadline
/// moves.
class Watch {
 public:
  explicit Watch(Thread& thread);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  Deadline deadline() const { return watching_ ? earliest() : never; }

 private:
  bool watching_ = false;
};

}  // namespace timers
}  // namespace weft::detail
