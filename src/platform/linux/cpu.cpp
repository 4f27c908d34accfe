#include "platform/cpu.hpp"

#include <algorithm>
#include <thread>

#include "platform/linux/affinity.hpp"
#include "platform/linux/cpu_quota.hpp"
#include "platform/thread.hpp"

namespace weft::detail::platform {
namespace {

unsigned cores_of_a_new_thread() {
  unsigned cores = CpuSet::of_thread().count();
  // The caller has been pinned, or else the cpuset has shrunk. A new thread shows which, since the kernel
  // cuts its mask down to the cpuset.
  if (Thread probe; unpinned_cores()) {
    const auto count = [](void* result) { *static_cast<unsigned*>(result) = CpuSet::of_thread().count(); };
    if (probe.start(count, &cores, 0)) probe.join();
  }
  return cores != 0 ? cores : std::thread::hardware_concurrency();
}

}  // namespace

unsigned usable_cores() {
  const unsigned cores = std::max(cores_of_a_new_thread(), 1U);
  return std::min(cores, cpu_quota().value_or(cores));
}

}  // namespace weft::detail::platform
