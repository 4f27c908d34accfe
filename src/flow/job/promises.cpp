#include "flow/job/promises.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/report.hpp"
#include "flow/completion/roster.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/releaser.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "weft/detail/future_state.hpp"

namespace weft::detail {
namespace {

// A plain thread's wait is no business of shutdown's: another thread may yet set the promise.
bool is_wait_of_a_job(const Waiter& waiter) {
  return static_cast<const Wait&>(waiter).context.job != nullptr;
}

// Whoever is to set a coroutine's own promise may be using its locals. A coroutine that has been cancelled
// and still awaits a promise is shielded.
Chain<Waiter> take_waiters(Completion& promise, bool end_waits,
                           std::span<const std::uint64_t> spared_owners) {
  const bool is_spared = std::ranges::binary_search(spared_owners, std::uint64_t{promise.owner});
  QueueLock lock(promise.state);
  lock.release_if([&](const Waiter& waiter) {
    if (role_of(waiter) == Waiting::fiber) return end_waits && is_wait_of_a_job(waiter);
    return is_edge(waiter) ? !is_spared : spared_owners.empty();
  });
  return lock.take_released();
}

}  // namespace

void open_promise(Completion& promise) {
  promise.kind = Completion::Kind::promise;
  promise.needs = Priority::background;  // Nothing says who is going to set it.
  Fiber& self = this_fiber();
  note_owner(self, promise);
  tell_observer([&](Observer& observer) { observer.submitted(self, &promise); });
  roster::enter_promise(self, promise);
}

void abort_empty_promise() {
  abort_with(Misuse::promise_misuse,
             {describe(this_fiber().current->job),
              " uses a promise that has been moved from. Use the one that it was moved to."});
}

void claim_promise(Completion* promise) {
  checkpoint({"sets a promise"});
  if (promise == nullptr) abort_empty_promise();
  if (!promise->started.exchange(true)) return;
  abort_with(Misuse::promise_misuse,
             {describe(this_fiber().current->job), " sets a promise that is already set. ",
              "Call one of set_value, set_exception and fail, once."});
}

void finish_promise(Completion& promise, Outcome outcome, std::string_view why,
                    std::exception_ptr exception) {
  const Checkpoints checkpoints;
  roster::leave_promise(promise);
  JobResult result{outcome};
  if (outcome == Outcome::failed) result.fault = make_fault("a promise", why, std::move(exception));
  report_signal(WaitReason::Kind::job, &promise);
  Releaser(this_fiber()).finish(promise, result, promise.started);
}

bool is_promise_cancelled(const Completion* promise) {
  checkpoint();
  return promise != nullptr && is_cancel_requested(promise->cancel_request);
}

std::vector<Ref<Completion>> awaited_promises() { return roster::awaited_promises(); }

void forget_simulated_promises() { roster::forget_simulated(); }

void abandon_promises(bool end_waits) {
  std::vector<std::uint64_t> spared_owners;
  if (is_cancelling_everything()) {
    const std::vector<Ref<Completion>> coroutines = roster::new_coroutines();
    for (const Ref<Completion>& job : coroutines) cancel(*job);
    if (!coroutines.empty() || !end_waits) spared_owners = roster::coroutine_ids();
  }
  for (const Ref<Completion>& promise : roster::awaited_promises()) {
    Releaser(this_fiber()).abandon(take_waiters(*promise, end_waits, spared_owners));
  }
}

}  // namespace weft::detail
