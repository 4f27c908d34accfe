// The instructions behind cpu.hpp, for AArch64 with g++ or clang.
#pragma once

#include <cstdint>

namespace weft::detail::platform::instructions {

// `yield` does nothing on a core without SMT, whereas `isb` takes about as long as x86's `pause`.
inline void pause() { asm volatile("isb" ::: "memory"); }

inline void prefetch_to_read(const void* address) { __builtin_prefetch(address); }
inline void prefetch_to_write(const void* address) { __builtin_prefetch(address, 1); }

inline std::uint64_t read_counter() {
  std::uint64_t count = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
}

inline std::uintptr_t read_stack_pointer() {
  std::uintptr_t pointer = 0;
  asm volatile("mov %0, sp" : "=r"(pointer));
  return pointer;
}

inline void fence() { asm volatile("dmb ish" ::: "memory"); }
inline void fence_after_update() { fence(); }

// The control word is FPCR. The sticky flags live in another register.
inline constexpr std::uint32_t standard_float_control = 0;

inline std::uint32_t read_float_control() {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return static_cast<std::uint32_t>(control);
}

struct SavedFloatControl {
  std::uint32_t word() const { return control; }

  std::uint32_t control = read_float_control();
};

inline void write_float_control(std::uint32_t control) {
  // A write drains the pipeline on many cores, and the value is nearly always the same.
  if (control != read_float_control()) asm volatile("msr fpcr, %0" ::"r"(std::uint64_t{control}) : "memory");
}

}  // namespace weft::detail::platform::instructions
