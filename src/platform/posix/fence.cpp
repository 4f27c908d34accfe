// POSIX cannot make another thread run a fence, so both sides run their own.
#include "platform/fence.hpp"

namespace weft::detail::platform {

void prepare_fences() {}

void heavy_fence() { full_fence(); }

}  // namespace weft::detail::platform
