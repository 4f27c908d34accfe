#include "platform/address_wait.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

// Out of line, because the address of errno must not be reused after the caller has changed threads.
WEFT_NOINLINE void futex(const void* address, int operation, std::uint32_t value,
                         const timespec* deadline = nullptr) {
  const int saved_errno = errno;
  syscall(SYS_futex, address, operation, value, deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
  errno = saved_errno;
}

}  // namespace

void wait_on_address(const std::atomic<std::uint32_t>& word, std::uint32_t expected) {
  futex(&word, FUTEX_WAIT_PRIVATE, expected);
}

void wait_on_address_until(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                           std::chrono::steady_clock::time_point deadline) {
  // The bitset form takes an absolute time on CLOCK_MONOTONIC, which is what steady_clock reads.
  const std::int64_t nanoseconds = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
  if (nanoseconds <= 0) return;
  const timespec time{.tv_sec = nanoseconds / std::nano::den, .tv_nsec = nanoseconds % std::nano::den};
  futex(&word, FUTEX_WAIT_BITSET_PRIVATE, expected, &time);
}

void wake_one(const void* address) { futex(address, FUTEX_WAKE_PRIVATE, 1); }

void wake_all(const void* address) { futex(address, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace weft::detail::platform
