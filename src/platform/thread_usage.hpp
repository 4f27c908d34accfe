// What the OS has counted for the calling thread.
#pragma once

#include <cstdint>
#include <optional>

namespace weft::detail::platform {

struct ThreadUsage {
  std::int64_t cpu_nanoseconds = 0;
  std::int64_t voluntary_switches = 0;  // Times that it blocked, as opposed to being preempted.
};

/// Empty where the OS does not count both precisely. It takes about a microsecond.
std::optional<ThreadUsage> thread_usage();

}  // namespace weft::detail::platform
