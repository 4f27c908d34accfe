#include "platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include "platform/linux/affinity.hpp"
#include "platform/unix/create_thread.hpp"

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

bool create_thread(pthread_t& thread, void* (*run)(void*), void* argument) {
  const std::optional<CpuSet> cores = unpinned_cores();
  if (cores && create_on_cores(*cores, thread, run, argument)) return true;
  return pthread_create(&thread, nullptr, run, argument) == 0;
}

// prctl cuts a long name short, where pthread_setname_np would refuse it.
void name_this_thread(const char* name) { prctl(PR_SET_NAME, name); }

void stop_preempting_on_wake() {
  const sched_param no_priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);
}

}  // namespace weft::detail::platform
