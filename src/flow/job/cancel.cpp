#include "flow/job/cancel.hpp"

#include <algorithm>

#include "flow/data/ordering.hpp"
#include "scheduler/wait_queue/flag.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {
namespace {

void request_cancel(Completion& completion, Cancel how) {
  QueueLock lock(completion.cancel_request);
  if (completion.is_coroutine && lock.value == 0) {
    Chain<Waiter> interrupted;
    for (Edge* edge = completion.edges; edge != nullptr; edge = edge->links.next) {
      if (edge->interrupt != nullptr) edge->interrupt(*edge, interrupted);
    }
    lock.also_wake(interrupted);
  }
  lock.value = std::max(lock.value, static_cast<std::int64_t>(how));
  lock.release_all();
}

}  // namespace

void cancel(Completion& completion, Cancel how) {
  if (completion.outcome() != Outcome::pending) return;
  const auto alive =
      Ref<Completion>::share(&completion);  // A promise's callback may drop the caller's handle.
  if (completion.access_set) note_cancel(*completion.access_set);
  request_cancel(completion, how);
  // Being skipped needs none of the pool's threads, which may all be blocked for long.
  if (completion.thread && completion.thread->is_pool())
    completion.thread->hand_to_workers(this_fiber(), completion);
}

/// It has a reference to itself while it is queued, since it may be woken after its maker has gone.
struct ForwardedCancel::Link : Counted, Waiter {
  explicit Link(Completion& awaited)
      : Counted(destroy_pooled_as<Link, Counted>, 2), work(Ref<Completion>::share(&awaited)) {
    wake = [](Waiter& waiter) { cancel(*Ref<Link>::adopt(&static_cast<Link&>(waiter))->work); };
  }

  const Ref<Completion> work;
};

ForwardedCancel::ForwardedCancel(WaitQueue* request, Completion& work) : request_(request) {
  if (request == nullptr) return;
  link_ = Ref<Link>::adopt(&make_pooled<Link>(work));
  if (!flag::enlist(*request, *link_)) link_->wake(*link_);
}

ForwardedCancel::~ForwardedCancel() {
  if (request_ != nullptr && QueueLock(*request_).remove(*link_)) link_->release();
}

}  // namespace weft::detail
