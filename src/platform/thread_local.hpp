// Per-thread state for code that may be moved to another thread at any wait.
#pragma once

#include <cstddef>

/// Stands for `constinit thread_local`, with the fastest access that a shared library can have.
/// glibc keeps only some hundred bytes of such storage for libraries loaded by dlopen, so use it for a few
/// words. Other C libraries keep none.
#if defined(__GLIBC__)
#define WEFT_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local
#else
#define WEFT_THREAD_LOCAL constinit thread_local
#endif

namespace weft::detail::platform {

/// Returns `pointer`, hiding from the compiler where it came from.
///
/// Compilers assume that a function stays on one thread, so they reuse a thread_local's address across a
/// context switch. WEFT_NOINLINE alone does not stop them: they see that the accessor is pure, and merge
/// its calls. An accessor that is out of line and returns `opaque(&variable)` is called every time.
template <class T>
T* opaque(T* pointer) {
#if defined(_MSC_VER) && !defined(__clang__)
  T* volatile hidden = pointer;
  return hidden;
#else
  asm volatile("" : "+r"(pointer)::"memory");
  return pointer;
#endif
}

inline constexpr std::size_t max_thread_exit_calls = 4;

/// Has the calling thread run `function` as it exits, while WEFT_THREAD_LOCAL variables still hold their
/// values. The latest request runs first, and one that is already pending is not repeated. A thread may have
/// `max_thread_exit_calls` different functions pending.
///
/// Do not count on the call for a thread that ends the process, or outlives the library, or in a DLL that
/// shares MinGW's runtime and comes by LoadLibrary. It never comes after static destructors on that thread.
void call_at_thread_exit(void (*function)());

}  // namespace weft::detail::platform
