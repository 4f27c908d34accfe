#include "weft/semaphore.hpp"

#include <string>

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/permits.hpp"

namespace weft {
namespace {

[[noreturn]] void abort_bad_permits(const char* name, std::ptrdiff_t permits) {
  detail::abort_with(
      detail::Misuse::counter_misuse,
      {describe(detail::this_fiber().current->job), " gives ", detail::named("semaphore", name), " ",
       std::to_string(permits), " permits. Give 0 or more, and at most Semaphore::max() in all."});
}

}  // namespace

Semaphore::Semaphore(std::ptrdiff_t permits, const char* name) : name_(name) { release(permits); }

void Semaphore::release(std::ptrdiff_t permits) {
  const detail::Checkpoints checkpoints({"releases semaphore", name_});
  if (permits < 0 || permits > (max)() - queue_.value()) abort_bad_permits(name_, permits);
  detail::permits::give(queue_, permits);
}

bool Semaphore::try_acquire() {
  detail::checkpoint({"tries semaphore", name_});
  return detail::permits::try_take(queue_);
}

bool Semaphore::acquire_until(detail::Deadline deadline) {
  using namespace detail;
  return try_acquire() ||
         wait_until(this_fiber(), {WaitReason::Kind::semaphore, &queue_, name_}, queue_, deadline,
                    [this](Waiter& waiter) { return permits::enlist(queue_, waiter); });
}

}  // namespace weft
