#include "flow/completion/await.hpp"

#include <algorithm>

#include "base/name.hpp"
#include "base/report.hpp"
#include "flow/completion/edges.hpp"
#include "flow/completion/lending.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait/take_back.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

void require_runs_in_wait(const Fiber& self, const Completion& job) {
  if (job.started || !job.thread->is_kept_from_waits_of(*self.thread)) return;
  abort_with(Misuse::wait_misuse, {"The thread of ", named("ThreadQueue", job.thread->name()), " waits for ",
                                   named("job", job.name, job.origin.parent),
                                   ", which is in that queue, and runs_in_waits is false. ",
                                   "Pump the queue until the job has finished."});
}

bool await_unfinished(Completion& completion, Deadline deadline) {
  const auto is_finished = [&] { return completion.outcome() != Outcome::pending; };
  Fiber& self = this_fiber();
  // Shutdown::cancel has already given up on the promises, and will not come round again.
  if (completion.kind == Completion::Kind::promise && is_cancelling_everything() &&
      self.current->job != nullptr)
    return true;

  if (deadline == never && completion.kind == Completion::Kind::job) {
    require_not_own_group(self, parts_of(completion));
    if (completion.thread && !self.pooled && !completion.is_coroutine) require_runs_in_wait(self, completion);
    // All the pool's threads may be waiting like this.
    if (self.thread->is_for_blocking && !self.pooled && completion.thread && completion.thread->is_pool())
      completion.thread->take_back(self, completion);
    lend_before_waiting(self, completion);
    const Level likely = level_for(&completion, completion.priority);
    take_back(self, &completion, likely, is_finished);
    const auto lend_unless_finished = [&] {
      return is_finished() || (lend_before_waiting(self, completion), false);
    };
    if (completion.is_graph_run && !is_finished())
      take_back(self, parts_of(completion), likely, lend_unless_finished);
    if (is_finished()) return true;
  }

  WaitReason reason{WaitReason::Kind::job, &completion, completion.name};
  if (deadline == never) {
    reason.needs = std::min<Priority>(completion.needs, urgency_of(*self.current.get()));
    reason.lend = [](void* awaited, Lender& lender) { lend_to(*static_cast<Completion*>(awaited), lender); };
  }
  return wait_until(self, reason, completion.state, deadline,
                    [&](Waiter& waiter) { return enlist(completion, waiter, Waiting::fiber); });
}

}  // namespace

bool await(Completion& completion, Deadline deadline) {
  const bool had_finished = completion.outcome() != Outcome::pending;
  if (!had_finished && !await_unfinished(completion, deadline)) return false;
  tell_observer([&](Observer& observer) {
    const bool is_poll = had_finished && deadline != never && deadline <= now();
    is_poll ? observer.polled(&completion) : observer.awaited(WaitReason::Kind::job, &completion);
  });
  return true;
}

}  // namespace weft::detail
