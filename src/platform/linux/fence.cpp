#include "platform/fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "platform/fatal.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

// Returns the error, or 0. Out of line, because the address of errno belongs to one thread.
WEFT_NOINLINE int membarrier(int command) {
  const int saved_errno = errno;
  const int error = syscall(SYS_membarrier, command, 0, 0) == 0 ? 0 : errno;
  errno = saved_errno;
  return error;
}

// Kernels before 4.14 refuse, and so do some sandboxes.
bool has_membarrier() {
  static const bool works = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
                            membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0;
  return works;
}

}  // namespace

void prepare_fences() { fence_mode.asymmetric = has_membarrier(); }

void heavy_fence() {
  full_fence();
  if (!has_membarrier()) return;
  while (const int error = membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    // The kernel allocates a CPU mask for the call, and can be short of memory for a moment.
    if (error != ENOMEM) fatal("the membarrier system call has stopped working; allow it in the sandbox");
  }
}

}  // namespace weft::detail::platform
