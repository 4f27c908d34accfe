#include "platform/overflow.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "platform/windows/win32.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

constinit std::atomic<Describe> describe_fault{nullptr};
void* registration = nullptr;

// Out of line, so that other exceptions do not pay for this frame.
WEFT_NOINLINE void report() {
  const Describe describe = describe_fault;
  if (describe == nullptr) return;

  // An overflow comes with no documented address. The running stack's lowest byte is in its guard.
  ULONG_PTR low = 0;
  ULONG_PTR high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  std::array<char, 512> message{};
  const std::size_t length = std::min(describe(reinterpret_cast<const void*>(low), message), message.size());
  if (length == 0) return;
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), message.data(), static_cast<DWORD>(length), &written, nullptr);
}

LONG NTAPI on_exception(EXCEPTION_POINTERS* exception) {
  if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_STACK_OVERFLOW) report();
  return EXCEPTION_CONTINUE_SEARCH;
}

}  // namespace

void install_overflow_reporter(Describe describe) {
  describe_fault = describe;
  if (registration == nullptr) registration = AddVectoredExceptionHandler(1, on_exception);
}

void remove_overflow_reporter() {
  describe_fault = nullptr;
  if (registration != nullptr) RemoveVectoredExceptionHandler(std::exchange(registration, nullptr));
}

}  // namespace weft::detail::platform
