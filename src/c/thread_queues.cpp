#include <chrono>
#include <memory>

#include "c/arguments.hpp"
#include "scheduler/job/thread.hpp"

using namespace weft::detail::c;

weft_thread_queue::weft_thread_queue(const char* name, uint32_t flags)
    : ThreadQueue(lasting_name(name), {.runs_in_waits = (flags & WEFT_NOT_IN_WAITS) == 0}),
      owner(weft::detail::this_fiber().thread),
      stop(std::make_shared<weft::Event>()) {}

namespace weft::detail::c {
namespace {

weft_status require_owner(const weft_thread_queue* queue) {
  if (queue == nullptr) return refuse_null("queue");
  if (process_flags.forked) return require_scheduler();
  const Fiber& self = this_fiber();
  if (self.thread == queue->owner && !self.pooled) return WEFT_OK;
  return explain(WEFT_ERROR_STATE, {"only the thread that made the queue may run it, outside other jobs."});
}

template <class Pump>
weft_status pump_with(weft_thread_queue* queue, size_t* jobs_run, const Pump& pump) {
  if (const weft_status error = require_owner(queue)) return error;
  const size_t count = pump();
  if (jobs_run != nullptr) *jobs_run = count;
  return WEFT_OK;
}

}  // namespace
}  // namespace weft::detail::c

weft_status weft_thread_queue_create(const char* name, uint32_t flags, weft_thread_queue** queue) {
  return giving(__func__, queue, "queue", [&](weft_thread_queue*& made) -> weft_status {
    if (weft::detail::this_fiber().pooled)
      return explain(WEFT_ERROR_STATE, {"a job has no thread of its own. Make the queue outside any job."});
    if (const weft_status error = check_flags(flags, WEFT_NOT_IN_WAITS)) return error;
    made = new weft_thread_queue(name, flags);
    return WEFT_OK;
  });
}

void weft_thread_queue_destroy(weft_thread_queue* queue) {
  if (queue == nullptr) return;
  const std::shared_ptr<weft::Event> stop = queue->stop;
  delete queue;
  stop->set();
}

weft_status weft_thread_queue_pump(weft_thread_queue* queue, size_t* jobs_run) {
  return guarded(__func__, [&] { return pump_with(queue, jobs_run, [&] { return queue->pump(); }); });
}

weft_status weft_thread_queue_pump_for(weft_thread_queue* queue, uint64_t nanoseconds, size_t* jobs_run) {
  const std::chrono::duration<uint64_t, std::nano> budget(nanoseconds);
  return guarded(__func__,
                 [&] { return pump_with(queue, jobs_run, [&] { return queue->pump_for(budget); }); });
}

weft_status weft_thread_queue_serve(weft_thread_queue* queue) {
  return guarded(__func__, [&]() -> weft_status {
    if (const weft_status error = require_owner(queue)) return error;
    const weft::detail::Fiber& self = weft::detail::this_fiber();
    if (self.thread->pumping || self.forks != 0 || self.pins != 0)
      return explain(WEFT_ERROR_STATE,
                     {"it is called in a job or a loop, where none of the queue's jobs could run."});
    const std::shared_ptr<weft::Event> stop = queue->stop;
    queue->serve(*stop);
    stop->reset();
    return WEFT_OK;
  });
}

weft_status weft_thread_queue_stop(weft_thread_queue* queue) {
  return guarded(__func__, [&]() -> weft_status {
    if (queue == nullptr) return refuse_null("queue");
    queue->stop->set();
    return WEFT_OK;
  });
}
