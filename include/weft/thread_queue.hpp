#pragma once

#include <chrono>
#include <cstddef>
#include <version>
#if defined(__cpp_lib_jthread)
#include <stop_token>
#endif

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/ref.hpp"
#include "weft/event.hpp"

namespace weft {

namespace detail {
class OwnQueue;
struct QueueAccess;
}  // namespace detail

/// The settings of a `ThreadQueue`.
struct ThreadQueueOptions {
  /// If false, its jobs run only in `pump`, `pump_for`, `serve` and shutdown. An untimed wait of the owner
  /// for one of them is then `wait_misuse`.
  bool runs_in_waits = true;
};

/// Jobs for the thread that made it, such as the main or the render thread. They run on that thread's own
/// stack, one at a time: the most urgent first, and within a priority in the order in which they became
/// ready. They run when it is pumped, and in the thread's untimed waits, but never inside a loop, a `join`, a
/// lock wait or another queue job. Their children are ordinary jobs. Pumping it on another thread is
/// `wait_misuse`.
class WEFT_API ThreadQueue {
 public:
  explicit ThreadQueue(const char* name, const ThreadQueueOptions& options = {});
  ThreadQueue(const ThreadQueue&) = delete;
  ThreadQueue& operator=(const ThreadQueue&) = delete;
  /// Cancels the jobs that it holds. Those that become ready for it later end `cancelled` too.
  ~ThreadQueue();

  /// Runs the jobs that are ready now, and says how many it has run. Up to as many again may overtake them,
  /// by being more urgent.
  std::size_t pump();

  /// The same, but it starts no job that would end after `budget`, going by the mean of those that this call
  /// has run. With any budget above zero, the first job runs however long it takes.
  template <class Rep, class Period>
  std::size_t pump_for(std::chrono::duration<Rep, Period> budget) {
    return budget.count() > 0 ? pump_until(detail::deadline_after(budget)) : 0;
  }

  /// Runs its jobs as they come, and sleeps in between, until `stop` is set. It then returns as soon as the
  /// running job has. That sleep is no stall. Inside a queue job or a loop, it is `wait_misuse`.
  void serve(const Event& stop);

#if defined(__cpp_lib_jthread)
  /// The same, until a stop is requested.
  void serve(const std::stop_token& stop) {
    Event is_requested;
    const std::stop_callback callback(stop, [&] { is_requested.set(); });
    serve(is_requested);
  }
#endif

 private:
  friend detail::QueueAccess;

  std::size_t pump_until(detail::Deadline deadline);

  detail::Ref<detail::OwnQueue> queue_;
};

namespace detail {

struct QueueAccess {
  static const Ref<OwnQueue>& state_of(const ThreadQueue& queue) { return queue.queue_; }
};

}  // namespace detail
}  // namespace weft
