// Parking and resuming by hand.
#include "base/report.hpp"
#include "scheduler/api/raw_access.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/wait/wait.hpp"

namespace weft::jobs {
namespace {

// It may run on top of an unrelated fiber, so it gets a frame that stands in for the one that parks.
bool call_publish(detail::Fiber& parked, detail::Waiter& waiter, bool (*publish)(void*, Fiber),
                  void* context) {
  const bool in_job = parked.pooled || parked.current->job != nullptr;
  const Name name = "publish";
  const detail::Origin origin{.group = detail::group_of(parked.current->job)};
  detail::Job stand_in{.label = &name, .origin = &origin};
  const detail::EnteredJob frame(detail::this_fiber(), in_job ? &stand_in : nullptr,
                                 parked.current->priority);
  parked.raw_park = &waiter;
  const bool parks = publish(context, detail::RawAccess::wrap(parked));
  detail::take_fault(stand_in.fault);
  // If it was resumed as well as called off, the resume has already seen to it.
  return parks || parked.raw_park.exchange(nullptr) == nullptr;
}

}  // namespace

Fiber current_fiber() { return detail::RawAccess::wrap(detail::this_fiber()); }

void park(bool (*publish)(void* context, Fiber fiber), void* context) {
  detail::checkpoint();
  detail::Fiber& self = detail::this_fiber();
  detail::wait(self, {detail::WaitReason::Kind::park},
               [&](detail::Waiter& waiter) { return call_publish(self, waiter, publish, context); });
}

void resume(Fiber fiber) {
  const detail::Checkpoints checkpoints;
  detail::Fiber* const parked = detail::RawAccess::unwrap(fiber);
  detail::Waiter* const waiter = parked != nullptr ? parked->raw_park.exchange(nullptr) : nullptr;
  if (waiter == nullptr) {
    detail::abort_with(
        detail::Misuse::wait_misuse,
        {describe(detail::this_fiber().current->job), " resumes a fiber that is not in jobs::park. ",
         "Resume it once for each park, and only after `publish` has been given it."});
  }
  waiter->wake(*waiter);
}

bool assist_one() {
  detail::checkpoint();
  return detail::assist_one(detail::this_fiber());
}

}  // namespace weft::jobs
