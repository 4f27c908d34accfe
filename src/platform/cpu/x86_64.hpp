// The instructions behind cpu.hpp, for x86-64 with g++ or clang.
#pragma once

#include <cstdint>

namespace weft::detail::platform::instructions {

inline void pause() { __builtin_ia32_pause(); }

inline void prefetch_to_read(const void* address) { __builtin_prefetch(address); }
inline void prefetch_to_write(const void* address) { asm volatile("prefetchw (%0)" ::"r"(address)); }

inline std::uint64_t read_counter() { return __builtin_ia32_rdtsc(); }

inline std::uintptr_t read_stack_pointer() {
  std::uintptr_t pointer = 0;
  asm volatile("mov %%rsp, %0" : "=r"(pointer));
  return pointer;
}

// Any locked instruction orders ordinary memory as mfence does, in a fraction of the time.
inline void fence() { asm volatile("lock orl $0, (%%rsp)" ::: "memory", "cc"); }
inline void fence_after_update() { asm volatile("" ::: "memory"); }

// The control word holds MXCSR without its sticky flags in the low half, and the x87 word in the high half.
inline constexpr std::uint32_t sticky_flags = 0x3F;
inline constexpr std::uint32_t standard_float_control = 0x037F'1F80;

// Loading what stmxcsr has just stored takes twice as long as the store, so that is left for later.
struct SavedFloatControl {
  SavedFloatControl() { asm volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87)); }
  std::uint32_t word() const { return std::uint32_t{x87} << 16 | (sse & 0xFFFF & ~sticky_flags); }

  std::uint32_t sse;
  std::uint16_t x87;
};

inline void write_float_control(std::uint32_t control) {
  const auto x87 = static_cast<std::uint16_t>(control >> 16);
  const std::uint32_t sse = (control & 0xFFFF) | (__builtin_ia32_stmxcsr() & sticky_flags);
  asm volatile("fldcw %0; ldmxcsr %1" ::"m"(x87), "m"(sse) : "memory");
}

}  // namespace weft::detail::platform::instructions
