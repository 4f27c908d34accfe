#include "platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <bit>
#include <utility>

#include "platform/fatal.hpp"
#include "platform/linux/affinity.hpp"

namespace weft::detail::platform {
namespace {

// False also if the cpuset has none of these cores left, or a sandbox forbids choosing them.
bool create_on_cores(const CpuSet& cores, pthread_t& thread, void* (*run)(void*), void* argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  const bool created = pthread_attr_setaffinity_np(&attributes, CpuSet::bytes, cores.data()) == 0 &&
                       pthread_create(&thread, &attributes, run, argument) == 0;
  pthread_attr_destroy(&attributes);
  return created;
}

}  // namespace

bool Thread::start(void (*entry)(void*), void* argument, unsigned /*index*/) {
  entry_ = entry;
  argument_ = argument;
  const auto run = [](void* thread) -> void* {
    const Thread& self = *static_cast<Thread*>(thread);
    self.entry_(self.argument_);
    return nullptr;
  };
  pthread_t thread{};
  const std::optional<CpuSet> cores = unpinned_cores();
  const bool created = cores && create_on_cores(*cores, thread, run, this);
  if (!created && pthread_create(&thread, nullptr, run, this) != 0) return false;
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

// prctl cuts a long name short, where pthread_setname_np would refuse it.
void name_this_thread(const char* name) { prctl(PR_SET_NAME, name); }

void yield_thread() { sched_yield(); }

}  // namespace weft::detail::platform
