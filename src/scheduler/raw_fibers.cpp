// Parking and resuming by hand.
#include "base/report.hpp"
#include "scheduler/raw_access.hpp"
#include "scheduler/wait.hpp"
#include "scheduler/work_loop.hpp"

namespace weft::jobs {

Fiber current_fiber() { return detail::RawAccess::wrap(detail::this_fiber()); }

void park(bool (*publish)(void* context, Fiber fiber), void* context) {
  detail::checkpoint();
  detail::Fiber& self = detail::this_fiber();
  detail::wait(self, {detail::WaitReason::Kind::park}, [&self, publish, context](detail::Waiter& waiter) {
    detail::Fiber& fiber = self;  // A copy: once it is resumed, the stack that holds this lambda moves on.
    fiber.raw_park = &waiter;
    // If it was resumed as well as called off, the resume has already seen to it.
    return publish(context, detail::RawAccess::wrap(fiber)) || fiber.raw_park.exchange(nullptr) == nullptr;
  });
}

void resume(Fiber fiber) {
  const detail::Checkpoints checkpoints;
  detail::Fiber* const parked = detail::RawAccess::unwrap(fiber);
  detail::Waiter* const waiter = parked != nullptr ? parked->raw_park.exchange(nullptr) : nullptr;
  if (waiter == nullptr) {
    detail::abort_with(
        detail::Misuse::wait_misuse,
        {describe(detail::this_fiber().frame->job), " resumes a fiber that is not in jobs::park. ",
         "Resume it once for each park, and only after `publish` has been given it."});
  }
  waiter->wake(*waiter);
}

bool assist_one() {
  detail::checkpoint();
  return detail::assist_one(detail::this_fiber());
}

}  // namespace weft::jobs
