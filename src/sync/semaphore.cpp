#include "weft/semaphore.hpp"

#include <string>

#include "base/report.hpp"
#include "scheduler/hooks/observer.hpp"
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

detail::Permits permits_of(const detail::WaitQueue& queue, const char* name, std::ptrdiff_t count) {
  return {detail::WaitReason::Kind::semaphore, &queue, name, count,
          static_cast<std::ptrdiff_t>(queue.value())};
}

void give(detail::WaitQueue& queue, const char* name, std::ptrdiff_t count, bool is_new) {
  const detail::Checkpoints checkpoints({"releases semaphore", name});
  if (count < 0 || count > (Semaphore::max)() - queue.value()) abort_bad_permits(name, count);
  detail::tell_observer([&](detail::Observer& observer) {
    detail::Permits given = permits_of(queue, name, count);
    given.is_new = is_new;
    observer.releases(given);
  });
  detail::permits::give(queue, count);
}

bool try_take(detail::WaitQueue& queue, const char* name) {
  detail::checkpoint({"tries semaphore", name});
  return detail::permits::try_take(queue);
}

void report_taken(const detail::WaitQueue& queue, const char* name, bool is_try) {
  detail::tell_observer([&](detail::Observer& observer) {
    detail::Permits taken = permits_of(queue, name, 1);
    taken.is_try = is_try;
    observer.acquired(taken);
  });
}

}  // namespace

Semaphore::Semaphore(std::ptrdiff_t permits, const char* name) : name_(name) {
  give(queue_, name_, permits, true);
}

void Semaphore::release(std::ptrdiff_t permits) { give(queue_, name_, permits, false); }

bool Semaphore::try_acquire() {
  const bool is_taken = try_take(queue_, name_);
  if (is_taken) report_taken(queue_, name_, true);
  return is_taken;
}

bool Semaphore::acquire_until(detail::Deadline deadline) {
  using namespace detail;
  const bool is_taken =
      try_take(queue_, name_) ||
      wait_until(this_fiber(), {WaitReason::Kind::semaphore, &queue_, name_}, queue_, deadline,
                 [this](Waiter& waiter) { return permits::enlist(queue_, waiter); });
  if (is_taken) report_taken(queue_, name_, false);
  return is_taken;
}

}  // namespace weft
