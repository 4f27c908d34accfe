// The instructions behind cpu.hpp, for x86-64 with MSVC, which has no inline assembly.
#pragma once

#include <intrin.h>

#include <atomic>
#include <cstdint>

namespace weft::detail::platform::instructions {

inline void pause() { _mm_pause(); }

inline void prefetch_to_read(const void* address) { _m_prefetch(const_cast<void*>(address)); }
inline void prefetch_to_write(const void* address) { _m_prefetchw(address); }

inline std::uint64_t read_counter() { return __rdtsc(); }

inline std::uintptr_t read_stack_pointer() {
  return reinterpret_cast<std::uintptr_t>(_AddressOfReturnAddress());
}

inline void fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }
inline void fence_after_update() { std::atomic_signal_fence(std::memory_order_seq_cst); }

// The control word is MXCSR without its sticky flags. MSVC emits no x87 code for this CPU.
inline constexpr std::uint32_t sticky_flags = 0x3F;
inline constexpr std::uint32_t standard_float_control = 0x1F80;

struct SavedFloatControl {
  std::uint32_t word() const { return sse & ~sticky_flags; }

  std::uint32_t sse = _mm_getcsr();
};

inline void write_float_control(std::uint32_t control) {
  _mm_setcsr(control | (_mm_getcsr() & sticky_flags));
}

}  // namespace weft::detail::platform::instructions
