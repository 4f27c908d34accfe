#include "weft/event.hpp"

#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/flag.hpp"

namespace weft {

void Event::set() {
  const detail::Checkpoints checkpoints({"sets event", name_});
  detail::report_signal(detail::WaitReason::Kind::event, &queue_);
  detail::flag::raise(queue_);
}

void Event::reset() {
  const detail::Checkpoints checkpoints({"resets event", name_});
  detail::flag::lower(queue_);
}

bool Event::is_set() const {
  detail::checkpoint({"checks event", name_});
  return queue_.value() != 0;
}

bool Event::await(detail::Deadline deadline) const {
  using namespace detail;
  const bool in_time =
      is_set() || wait_until(this_fiber(), {WaitReason::Kind::event, &queue_, name_}, queue_, deadline,
                             [this](Waiter& waiter) { return flag::enlist(queue_, waiter); });
  if (in_time) report_awaited(WaitReason::Kind::event, &queue_);
  return in_time;
}

}  // namespace weft
