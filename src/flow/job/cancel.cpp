#include "flow/job/cancel.hpp"

#include <algorithm>

#include "flow/data/ordering.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail {

void cancel(Completion& completion, Cancel how) {
  if (completion.outcome() != Outcome::pending) return;
  if (completion.access_set) note_cancel(*completion.access_set);
  QueueLock lock(completion.cancel_request);
  if (completion.is_coroutine && lock.value == 0) {
    Chain<Waiter> interrupted;
    for (Edge* edge = completion.edges; edge != nullptr; edge = edge->links.next) {
      if (edge->interrupt != nullptr && edge->interrupt(*edge)) interrupted.push_back(*edge);
    }
    lock.also_wake(interrupted);
  }
  lock.value = std::max(lock.value, static_cast<std::int64_t>(how));
  lock.release_all();
}

}  // namespace weft::detail
