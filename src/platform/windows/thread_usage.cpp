#include "platform/thread_usage.hpp"

namespace weft::detail::platform {

// Windows does not tell a thread whether it blocked or was preempted.
std::optional<ThreadUsage> thread_usage() { return std::nullopt; }

}  // namespace weft::detail::platform
