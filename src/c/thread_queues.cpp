#include "c/arguments.hpp"
#include "scheduler/job/thread.hpp"

using namespace weft::detail::c;

weft_thread_queue::weft_thread_queue(const char* name)
    : ThreadQueue(lasting_name(name)), owner(weft::detail::this_fiber().thread) {}

namespace weft::detail::c {
namespace {

weft_status require_owner(const weft_thread_queue* queue) {
  if (queue == nullptr) return refuse_null("queue");
  if (process_flags.forked) return require_scheduler();
  const Fiber& self = this_fiber();
  if (self.thread == queue->owner && !self.pooled) return WEFT_OK;
  return explain(WEFT_ERROR_STATE, {"only the thread that made the queue may run it, outside other jobs."});
}

}  // namespace
}  // namespace weft::detail::c

weft_status weft_thread_queue_create(const char* name, weft_thread_queue** queue) {
  return giving(__func__, queue, "queue", [&](weft_thread_queue*& made) -> weft_status {
    if (weft::detail::this_fiber().pooled)
      return explain(WEFT_ERROR_STATE, {"a job has no thread of its own. Make the queue outside any job."});
    made = new weft_thread_queue(name);
    return WEFT_OK;
  });
}

void weft_thread_queue_destroy(weft_thread_queue* queue) { delete queue; }

weft_status weft_thread_queue_pump(weft_thread_queue* queue, size_t* jobs_run) {
  return guarded(__func__, [&]() -> weft_status {
    if (const weft_status error = require_owner(queue)) return error;
    const size_t count = queue->pump();
    if (jobs_run != nullptr) *jobs_run = count;
    return WEFT_OK;
  });
}
