#include "platform/address_wait.hpp"

#include <algorithm>

#include "platform/windows/win32.hpp"

// After <windows.h>, which it needs.
#include <timeapi.h>

namespace weft::detail::platform {
namespace {

void wait_for(const std::atomic<std::uint32_t>& word, std::uint32_t expected, DWORD milliseconds) {
  const DWORD saved_error = GetLastError();
  WaitOnAddress(const_cast<std::atomic<std::uint32_t>*>(&word), &expected, sizeof expected, milliseconds);
  SetLastError(saved_error);
}

}  // namespace

void wait_on_address(const std::atomic<std::uint32_t>& word, std::uint32_t expected) {
  wait_for(word, expected, INFINITE);
}

void wait_on_address_until(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                           std::chrono::steady_clock::time_point deadline) {
  const auto now = std::chrono::steady_clock::now();
  if (deadline <= now) return;
  const std::chrono::steady_clock::duration left =
      std::min<std::chrono::steady_clock::duration>(deadline - now, std::chrono::hours(24));
  const auto milliseconds = static_cast<DWORD>(std::chrono::ceil<std::chrono::milliseconds>(left).count());

  // Time-outs end on a timer tick, 15.6 ms apart by default. A faster tick costs power, so a long wait
  // returns early, and only the caller's next and last one asks for it.
  constexpr DWORD default_tick = 16;
  if (milliseconds > 3 * default_tick) {
    wait_for(word, expected, milliseconds - 2 * default_tick);
    return;
  }
  const bool faster_tick = timeBeginPeriod(1) == TIMERR_NOERROR;
  wait_for(word, expected, milliseconds);
  if (faster_tick) timeEndPeriod(1);
}

void wake_one(const void* address) { WakeByAddressSingle(const_cast<void*>(address)); }

void wake_all(const void* address) { WakeByAddressAll(const_cast<void*>(address)); }

}  // namespace weft::detail::platform
