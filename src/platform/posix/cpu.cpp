#include "platform/cpu.hpp"

#include <algorithm>
#include <thread>

namespace weft::detail::platform {

// POSIX knows neither affinity nor quotas.
unsigned usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

}  // namespace weft::detail::platform
