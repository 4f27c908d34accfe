#pragma once

#include <cstddef>

#include "weft/detail/compiler.hpp"
#include "weft/detail/ref.hpp"

namespace weft {

namespace detail {
class OwnQueue;
struct QueueAccess;
}  // namespace detail

/// Jobs for the thread that made it, such as the main or the render thread. They run on that thread's own
/// stack, one at a time, in the order in which they became ready: in `pump`, and in the thread's untimed
/// waits, but never inside a loop, a `join`, a lock wait or another queue job. Their children are ordinary
/// jobs.
class WEFT_API ThreadQueue {
 public:
  explicit ThreadQueue(const char* name);
  ThreadQueue(const ThreadQueue&) = delete;
  ThreadQueue& operator=(const ThreadQueue&) = delete;
  /// Cancels the jobs that it holds. Those that become ready for it later end `cancelled` too.
  ~ThreadQueue();

  /// Runs the jobs that are ready now, and says how many. On another thread it is `wait_misuse`.
  std::size_t pump();

 private:
  friend detail::QueueAccess;

  detail::Ref<detail::OwnQueue> queue_;
};

namespace detail {

struct QueueAccess {
  static const Ref<OwnQueue>& state_of(const ThreadQueue& queue) { return queue.queue_; }
};

}  // namespace detail
}  // namespace weft
