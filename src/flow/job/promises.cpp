#include "flow/job/promises.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/report.hpp"
#include "flow/completion/roster.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/membership.hpp"
#include "flow/job/releaser.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/flag.hpp"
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

// A promise with a callback ends when it has been settled and the callback is gone, whichever is later. So
// neither waits for the other, and what the callback uses is not freed under it.
void drop_hold_on_end(Completion& promise) {
  if (--promise.holds_on_end != 0) return;
  Releaser(this_fiber()).finish(promise, result_kept_in(promise), promise.started);
}

void consume_callback(CancelCallback& callback, bool call) {
  Completion& promise = *callback.promise;
  GroupState* const group = callback.group;
  callback.consume(callback, call);
  drop_hold_on_end(promise);
  if (group != nullptr) group->count_off();
}

WEFT_NOINLINE void finish_with_callback(Completion& promise, JobResult result) {
  promise.fault = result.fault.disown();
  promise.cut_short = result.outcome == Outcome::cancelled;
  Waiter* const uncalled = [&] {
    QueueLock lock(promise.cancel_request);
    lock.release_all();
    return lock.take_released().first;
  }();
  if (uncalled != nullptr) consume_callback(static_cast<CancelCallback&>(*uncalled), false);
  drop_hold_on_end(promise);
}

void settle(Completion& promise, JobResult result) {
  const Checkpoints checkpoints;
  roster::leave_promise(promise);
  report_signal(WaitReason::Kind::job, &promise);
  promise.is_settled = true;
  if (promise.holds_on_end != 0) return finish_with_callback(promise, std::move(result));
  Releaser(this_fiber()).finish(promise, result, promise.started);
}

}  // namespace

void open_promise(Completion& promise) {
  promise.kind = Completion::Kind::promise;
  promise.needs = Priority::background;  // Nothing says who is going to set it.
  Fiber& self = this_fiber();
  note_owner(self, promise);
  tell_observer([&](Observer& observer) { observer.submitted(self, &promise); });
  roster::enter_promise(self, promise);
  if (const Job* const maker = self.current->job; group_of(maker) != nullptr) {
    inherit_origin(promise.origin, "a promise", maker);
    join_group(promise);
  }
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
  JobResult result{outcome};
  if (outcome == Outcome::failed) result.fault = make_fault("a promise", why, std::move(exception));
  settle(promise, std::move(result));
}

void fail_like(Completion& promise, const Completion& failed) {
  claim_promise(&promise);
  settle(promise, {Outcome::failed, FaultRef::share(const_cast<Fault*>(fault_of(failed)))});
}

void call_on_cancel(Completion* promise, CancelCallback& callback) {
  const Checkpoints checkpoints;
  if (promise == nullptr) abort_empty_promise();
  if (promise->is_settled) return callback.consume(callback, false);
  if (promise->holds_on_end.exchange(2) != 0) {
    abort_with(Misuse::promise_misuse,
               {describe(this_fiber().current->job),
                " calls on_cancel twice on one promise. Do both things in one callback."});
  }
  callback.promise = promise;
  callback.group = group_of(this_fiber().current->job);
  if (callback.group != nullptr) callback.group->count_in();
  callback.wake = [](Waiter& waiter) { consume_callback(static_cast<CancelCallback&>(waiter), true); };
  const auto alive = Ref<Completion>::share(promise);  // The callback may drop the promise.
  if (!flag::enlist(promise->cancel_request, callback)) return consume_callback(callback, true);
  platform::full_fence();  // Pairs with the heavy one of shutdown: it finds the callback, or we see it
                           // cancel.
  if (is_cancelling_everything()) cancel(*promise);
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
    for (const Ref<Completion>& promise : roster::promises_with_callbacks()) cancel(*promise);
    if (!coroutines.empty() || !end_waits) spared_owners = roster::coroutine_ids();
  }
  for (const Ref<Completion>& job :
       end_waits ? roster::coroutines_at_objects() : std::vector<Ref<Completion>>())
    cancel(*job);
  for (const Ref<Completion>& promise : roster::awaited_promises()) {
    Releaser(this_fiber()).abandon(take_waiters(*promise, end_waits, spared_owners));
  }
}

}  // namespace weft::detail
