#include "platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <bit>
#include <utility>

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
  if (pthread_create(&thread, nullptr, run, this) != 0) return false;
  handle_ = std::bit_cast<std::uintptr_t>(thread);
  return true;
}

void Thread::join() {
  if (handle_ != 0) pthread_join(std::bit_cast<pthread_t>(std::exchange(handle_, 0)), nullptr);
}

// prctl cuts a long name short, where pthread_setname_np would refuse it.
void name_this_thread(const char* name) { prctl(PR_SET_NAME, name); }

void yield_thread() { sched_yield(); }

}  // namespace weft::detail::platform
