// Telling the destructors that exit() runs from any others.
#pragma once

namespace weft::detail::platform {

#if defined(_WIN32)
inline constexpr bool notices_exit = false;
inline void call_before_static_destructors(void (*)()) {}
#else
inline constexpr bool notices_exit = true;

/// Has the calling thread run `function` when it ends, or when it calls exit() and before any static object
/// is destroyed. Only a thread's first call counts.
inline void call_before_static_destructors(void (*function)()) {
  struct Call {
    void (*function)();
    ~Call() { function(); }
  };
  thread_local const Call call{function};
}
#endif

}  // namespace weft::detail::platform
