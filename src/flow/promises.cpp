#include "flow/promises.hpp"

#include <utility>

#include "base/report.hpp"
#include "flow/completion.hpp"
#include "scheduler/queue_lock.hpp"
#include "scheduler/seam.hpp"
#include "scheduler/thread.hpp"
#include "scheduler/wait.hpp"
#include "weft/detail/future_state.hpp"

namespace weft::detail {
namespace {

// A promise depends on nothing, so its `first_edge` is free to link it into this list.
constinit WaitQueue unset_promises;

// A plain thread's wait is no business of shutdown's: another thread may yet set the promise.
bool is_wait_of_a_job(const Waiter& waiter) { return static_cast<const Wait&>(waiter).frame.job != nullptr; }

Chain<Waiter> take_waiters(Completion& promise, bool end_waits) {
  QueueLock lock(promise.state);
  lock.release_if([&](const Waiter& waiter) {
    return role_of(waiter) != Waiting::fiber || (end_waits && is_wait_of_a_job(waiter));
  });
  return lock.take_released();
}

}  // namespace

void open_promise(Completion& promise) {
  promise.kind = Completion::Kind::promise;
  promise.make_first_edge().tag = is_simulated() ? 1 : 0;
  QueueLock(unset_promises).push_back(promise.first_edge);
}

void abort_empty_promise() {
  abort_with(Misuse::promise_misuse,
             {describe(this_fiber().frame->job),
              " uses a promise that has been moved from. Use the one that it was moved to."});
}

void claim_promise(Completion* promise) {
  checkpoint({"sets a promise"});
  if (promise == nullptr) abort_empty_promise();
  if (!promise->started.exchange(true)) return;
  abort_with(Misuse::promise_misuse,
             {describe(this_fiber().frame->job), " sets a promise that is already set. ",
              "Call one of set_value, set_exception and fail, once."});
}

void finish_promise(Completion& promise, Outcome outcome, std::string_view why,
                    std::exception_ptr exception) {
  const Checkpoints checkpoints;
  QueueLock(unset_promises).remove(promise.first_edge);
  Verdict verdict{outcome};
  if (outcome == Outcome::failed) verdict.fault = make_fault("a promise", why, std::move(exception));
  Releaser(this_fiber()).finish(promise, verdict, promise.started);
}

bool is_promise_cancelled(const Completion* promise) {
  checkpoint();
  return promise != nullptr && is_cancel_requested(promise->cancel_request);
}

std::vector<Ref<Completion>> awaited_promises() {
  std::vector<Ref<Completion>> promises;
  const QueueLock lock(unset_promises);
  for (const Waiter* entry = lock.front(); entry != nullptr; entry = lock.after(*entry)) {
    Completion* const promise = static_cast<const Edge*>(entry)->dependent;
    if (has_waiters(promise->state)) promises.push_back(Ref<Completion>::share(promise));
  }
  return promises;
}

void forget_simulated_promises() {
  QueueLock lock(unset_promises);
  while (lock.back() != nullptr && lock.back()->tag != 0) lock.remove(*lock.back());
}

void abandon_promises(bool end_waits) {
  for (const Ref<Completion>& promise : awaited_promises()) {
    Releaser(this_fiber()).abandon(take_waiters(*promise, end_waits));
  }
}

}  // namespace weft::detail
