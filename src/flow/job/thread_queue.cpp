#include "weft/thread_queue.hpp"

#include "scheduler/hooks/hooks.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft {

ThreadQueue::ThreadQueue(const char* name)
    : queue_(detail::OwnQueue::open(name, *detail::this_fiber().thread)) {}

ThreadQueue::~ThreadQueue() { queue_->close(detail::this_fiber()); }

std::size_t ThreadQueue::pump() {
  detail::checkpoint();
  return queue_->pump(detail::this_fiber());
}

}  // namespace weft
