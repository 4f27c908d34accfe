#include "platform/cpu.hpp"

#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <thread>
#include <vector>

#include "platform/linux/cpu_quota.hpp"

namespace weft::detail::platform {
namespace {

unsigned cores_in_affinity() {
  // The kernel refuses a mask narrower than its own, and does not say how wide that is.
  for (std::vector<cpu_set_t> mask(1);; mask.resize(mask.size() * 2)) {
    const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
    if (sched_getaffinity(0, bytes, mask.data()) == 0) {
      return static_cast<unsigned>(CPU_COUNT_S(bytes, mask.data()));
    }
    if (errno != EINVAL || mask.size() >= 1024) return std::thread::hardware_concurrency();
  }
}

}  // namespace

unsigned usable_cores() {
  const unsigned cores = std::max(cores_in_affinity(), 1U);
  return std::min(cores, cpu_quota().value_or(cores));
}

}  // namespace weft::detail::platform
