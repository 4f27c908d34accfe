#include "platform/thread_usage.hpp"

#include <sys/resource.h>

#include <ctime>

namespace weft::detail::platform {

// getrusage() has the CPU time too, but only as of the last timer tick.
std::optional<ThreadUsage> thread_usage() {
  rusage usage{};
  timespec time{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0 || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) != 0)
    return std::nullopt;
  return ThreadUsage{(std::int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec, usage.ru_nvcsw};
}

}  // namespace weft::detail::platform
