#pragma once

#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {

/// Calls `function` under a frame that says, as a thread's first does, that it has no caller. The search for
/// an exception's handler ends there, so the runtime calls std::terminate from the throw. A `noexcept` would
/// not do: g++ unwinds up to it first. On Windows that is all there is, and MSVC does not unwind.
WEFT_NOINLINE inline void call_as_end_of_stack(void (*function)(void*), void* argument) {
#if defined(__GCC_HAVE_DWARF2_CFI_ASM) && defined(__x86_64__) && !defined(_WIN32)
  asm volatile(".cfi_remember_state\n.cfi_undefined rip" ::: "memory");
  function(argument);
  asm volatile(".cfi_restore_state" ::: "memory");
#elif defined(__GCC_HAVE_DWARF2_CFI_ASM) && defined(__aarch64__) && !defined(_WIN32)
  asm volatile(".cfi_remember_state\n.cfi_undefined x30" ::: "memory");
  function(argument);
  asm volatile(".cfi_restore_state" ::: "memory");
#else
  function(argument);
#endif
}

}  // namespace weft::detail::platform
