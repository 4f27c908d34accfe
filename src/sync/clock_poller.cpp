// Timers run on the steady clock, so a wait on another is a series of waits on that.
#include <algorithm>
#include <chrono>

#include "scheduler/hooks/hooks.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail {

bool ClockPoller::can_poll() { return !is_simulated(); }

Deadline ClockPoller::next_poll(WideNanoseconds left) {
  using namespace std::chrono_literals;
  if (kind_ == Kind::steady || !can_poll() || !(left.count() > 0)) return deadline_after(left);
  // Each poll costs a waiter its place in the queue. The system clock can only jump, so it needs few.
  if (kind_ == Kind::system) return deadline_after(std::min<WideNanoseconds>(left, 1s));

  const Deadline present = now();
  WideNanoseconds wait = left;
  if (last_poll_ != never) {
    const WideNanoseconds passed = present - last_poll_;
    if (last_left_ - left > passed) wait *= passed / (last_left_ - left);  // The clock is fast.
    wait = std::max<WideNanoseconds>(wait, 250us);  // It may have stopped just short of the end.
  }
  last_poll_ = present;
  last_left_ = left;
  interval_ = std::clamp<WideNanoseconds>(2 * interval_, 2ms, 128ms);
  return deadline_after(std::min(wait, interval_));
}

}  // namespace weft::detail
