#include "weft/handle.hpp"

#include "base/immortal.hpp"
#include "base/name.hpp"
#include "base/report.hpp"
#include "flow/completion/await.hpp"
#include "flow/completion/cycles.hpp"
#include "flow/completion/lending.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/releaser.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "weft/detail/future_state.hpp"

namespace weft {
namespace detail {
namespace {

struct AlwaysCancelled : Completion {
  AlwaysCancelled() : Completion([](Counted&) {}) {
    QueueLock lock(state);
    lock.value = static_cast<std::int64_t>(Outcome::cancelled);
  }
};

// Keeps a job that is still waiting from starting, and so also everything that depends on it.
bool hold(Completion& job) {
  std::uint32_t unmet = job.unmet;
  while (unmet != 0 && !job.unmet.compare_exchange_weak(unmet, unmet + 1)) continue;
  return unmet != 0;
}

Link link_held(Completion& job, Completion* earlier) {
  if (job.started) return Link::too_late;
  if (earlier == nullptr) return Link::added;
  const bool is_added = unless_cyclic(*earlier, job, [&] {
    ++job.unmet;
    if (!link(*earlier, job, Waiting::for_outcome, nullptr)) --job.unmet;
  });
  if (is_added) lend_across(this_fiber(), job, *earlier);
  return is_added ? Link::added : Link::would_cycle;
}

}  // namespace

void free_record(Counted& record) {
  auto& completion = static_cast<Completion&>(record);
  const std::size_t size = completion.size, alignment = std::size_t{1} << completion.alignment_bits;
  completion.~Completion();
  deallocate(&record, size, alignment);
}

Completion& cancelled_completion() { return immortal<AlwaysCancelled>(); }

Outcome look_at(const Completion& completion) {
  checkpoint();
  const Outcome outcome = completion.outcome();
  if (outcome == Outcome::failed) mark_seen(fault_of(completion));
  return outcome;
}

Outcome wait_for(Completion& completion, Deadline deadline) {
  checkpoint();
  const bool woken = await(completion, deadline);
  const Outcome outcome = look_at(completion);
  // Woken with nothing to show for it: shutdown has given up on a promise.
  return woken && outcome == Outcome::pending ? Outcome::cancelled : outcome;
}

void abort_no_value(const Completion& state) {
  const std::string request = describe(this_fiber().current->job) + " asks for the value of " +
                              named("future", state.name, state.origin.parent);
  if (state.outcome() == Outcome::done) {
    abort_with(Misuse::no_value, {request, ", which has been moved out. Read it once, or through an lvalue, ",
                                  "which leaves it there."});
  }
  const Fault* const fault = fault_of(state);
  abort_with(Misuse::no_value,
             {request, fault != nullptr ? ", which failed: " : ", which was cancelled", text_of(fault),
              ". Without exceptions, check what wait() returns before calling get()."});
}

}  // namespace detail

bool JobHandle::is_finished() const {
  detail::checkpoint();
  if (!job_) return true;
  if (job_->outcome() == Outcome::pending) return false;
  detail::tell_observer([&](detail::Observer& observer) { observer.polled(job_.get()); });
  return true;
}

bool JobHandle::ran() const { return job_ && job_->ran(); }

void JobHandle::cancel() const {
  const detail::Checkpoints checkpoints;
  if (job_) detail::cancel(*job_);
}

void JobHandle::set_priority(Priority priority) const {
  const detail::Checkpoints checkpoints;
  if (job_) detail::set_priority(detail::this_fiber(), *job_, priority);
}

Link JobHandle::add_dependency(const JobHandle& other) const {
  const detail::Checkpoints checkpoints;
  if (!job_ || !detail::hold(*job_)) return Link::too_late;
  const Link result = detail::link_held(*job_, other.job_.get());
  if (--job_->unmet == 0) detail::Releaser(detail::this_fiber()).release(*job_);
  return result;
}

}  // namespace weft
