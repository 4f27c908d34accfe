#include "weft/thread_queue.hpp"

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/flag.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "weft/detail/sync_access.hpp"

namespace weft {

ThreadQueue::ThreadQueue(const char* name, const ThreadQueueOptions& options)
    : queue_(detail::OwnQueue::open(name, *detail::this_fiber().thread, options.runs_in_waits)) {}

ThreadQueue::~ThreadQueue() { queue_->close(detail::this_fiber()); }

std::size_t ThreadQueue::pump() {
  detail::checkpoint();
  return queue_->pump(detail::this_fiber(), [](std::size_t) { return true; });
}

std::size_t ThreadQueue::pump_until(detail::Deadline deadline) {
  using namespace detail;
  checkpoint();
  const Deadline start = now();
  return queue_->pump(this_fiber(), [&](std::size_t count) {
    const Deadline present = now();
    return present + (present - start) / static_cast<Deadline::rep>(count) <= deadline;
  });
}

// It is a wait for the event, in which this queue is pumped whatever its options.
void ThreadQueue::serve(const Event& stop) {
  using namespace detail;
  checkpoint();
  Fiber& self = this_fiber();
  const Ref<OwnQueue> queue = queue_;  // One of the jobs may destroy the ThreadQueue.
  queue->require_owner(self);
  if (self.thread->pumping || self.forks != 0 || self.pins != 0) {
    abort_with(Misuse::wait_misuse,
               {named("ThreadQueue", queue->name()), " is served inside a queue job, a loop, a ",
                "join or a StayOnThread, where none of its jobs could run. Serve it outside."});
  }
  WaitQueue& request = SyncAccess::queue_of(stop);
  const bool ran_in_waits = queue->set_runs_in_waits(true);
  wait(self, {WaitReason::Kind::queue, &request, queue->name()},
       [&](Waiter& waiter) { return flag::enlist(request, waiter); });
  queue->set_runs_in_waits(ran_in_waits);
}

}  // namespace weft
