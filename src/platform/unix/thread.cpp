#include "platform/thread.hpp"

#include <pthread.h>
#include <sched.h>

#include <bit>
#include <utility>

#include "platform/fatal.hpp"
#include "platform/unix/create_thread.hpp"

namespace weft::detail::platform {

bool Thread::start(void (*entry)(void*), void* argument, unsigned /*index*/) {
  entry_ = entry;
  argument_ = argument;
  const auto run = [](void* thread) -> void* {
    const Thread& self = *static_cast<Thread*>(thread);
    self.entry_(self.argument_);
    return nullptr;
  };
  pthread_t thread{};
  if (!create_thread(thread, run, this)) return false;
  handle_ = std::bit_cast<std::uintptr_t>(thread);
  return true;
}

void Thread::join() {
  if (handle_ != 0) pthread_join(std::bit_cast<pthread_t>(std::exchange(handle_, 0)), nullptr);
}

// Not detached: in a forked child the handle may by now stand for another thread.
void Thread::forget() { handle_ = 0; }

void call_in_forked_child(void (*function)()) {
  if (pthread_atfork(nullptr, nullptr, function) != 0) fatal("out of memory while preparing for fork");
}

void yield_thread() { sched_yield(); }

}  // namespace weft::detail::platform
