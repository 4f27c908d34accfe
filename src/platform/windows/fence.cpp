#include "platform/fence.hpp"

#include "platform/windows/win32.hpp"

namespace weft::detail::platform {
namespace {

// Wine 8 accepts FlushProcessWriteBuffers and does nothing.
bool can_flush_other_threads() { return !running_under_wine(); }

}  // namespace

void prepare_fences() { fence_mode.asymmetric = can_flush_other_threads(); }

void heavy_fence() {
  full_fence();
  if (can_flush_other_threads()) FlushProcessWriteBuffers();
}

}  // namespace weft::detail::platform
