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

void require_valid_request(const char* name, std::ptrdiff_t count) {
  if (count >= 0 && count <= (Semaphore::max)()) return;
  detail::abort_with(
      detail::Misuse::counter_misuse,
      {describe(detail::this_fiber().current->job), " asks ", detail::named("semaphore", name), " for ",
       std::to_string(count), " permits. Ask for 0 or more, and at most Semaphore::max()."});
}

bool try_take(detail::WaitQueue& queue, const char* name, std::ptrdiff_t count) {
  detail::checkpoint({"tries semaphore", name});
  require_valid_request(name, count);
  return detail::permits::try_take(queue, count);
}

void report_taken(const detail::WaitQueue& queue, const char* name, std::ptrdiff_t count, bool is_try) {
  detail::tell_observer([&](detail::Observer& observer) {
    detail::Permits taken = permits_of(queue, name, count);
    taken.is_try = is_try;
    observer.acquired(taken);
  });
}

}  // namespace

Semaphore::Semaphore(std::ptrdiff_t permits, const char* name) : name_(name) {
  give(queue_, name_, permits, true);
}

void Semaphore::release(std::ptrdiff_t permits) { give(queue_, name_, permits, false); }

bool Semaphore::try_acquire(std::ptrdiff_t permits) {
  const bool is_taken = try_take(queue_, name_, permits);
  if (is_taken) report_taken(queue_, name_, permits, true);
  return is_taken;
}

bool Semaphore::acquire_until(detail::Deadline deadline, std::ptrdiff_t count) {
  using namespace detail;
  const bool is_taken =
      try_take(queue_, name_, count) ||
      wait_until(this_fiber(), {WaitReason::Kind::semaphore, &queue_, name_}, queue_, deadline,
                 [&](Waiter& waiter) { return permits::enlist(queue_, waiter, count); });
  is_taken ? report_taken(queue_, name_, count, false) : permits::give(queue_, 0);
  return is_taken;
}

detail::PermitRequest Semaphore::async_acquire(std::ptrdiff_t permits) {
  require_valid_request(name_, permits);
  return {this, permits};
}

}  // namespace weft
