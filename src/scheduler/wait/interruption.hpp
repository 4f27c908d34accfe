// Waits that cancelling their job ends, as those at a channel.
//
// The canceller finds such a wait through its fiber, and takes it off its queue as any waker would. A wait
// that has yet to be queued asks is_interrupted() under that queue's lock.
#pragma once

#include "scheduler/job/fiber.hpp"
#include "weft/detail/ref.hpp"

namespace weft::detail {

/// Whether such a wait of this job, which may be null, is to end.
bool is_interrupted(const Job* job);

/// While it lives, a request to cancel the caller's job looks at the caller's wait.
class Interruptible {
 public:
  explicit Interruptible(Fiber& self);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

 private:
  struct Link;

  WaitQueue* const request_;
  Ref<Link> link_;
};

/// For a group's cancel() and for shutdown, which not every job's own request tells of.
void interrupt_cancelled_waits(Fiber& self);

}  // namespace weft::detail
