// Suspending one line of execution and resuming another.
#pragma once

#include <cstddef>
#include <cstdint>
#if defined(_MSC_VER)
#include <exception>
#endif

#include "platform/cpu.hpp"
#include "platform/exception_runtimes.hpp"
#include "platform/stack.hpp"
#include "weft/detail/compiler.hpp"

#if defined(_WIN32)
#include "platform/windows/native_fiber.hpp"
#else
#include "platform/unix/native_fiber.hpp"
#endif

namespace weft::detail::platform {

/// A place where execution can be suspended: a fiber with a guarded stack of its own, or a thread's stack.
/// Its exceptions in flight and its floating-point modes go with it from thread to thread.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Frees the stack. The fiber must not be running; it is abandoned, and its locals are not destroyed.
  ~Context() = default;

  /// Makes this a fiber, which calls `entry(argument)` when first switched to, with the standard
  /// floating-point modes and no exception in flight. `entry` must not return. Call this once.
  /// False if the OS has no memory or mappings left. Stack memory is committed as it is used.
  [[nodiscard]] bool create(std::size_t stack_size, void (*entry)(void* argument), void* argument);

  /// Makes this stand for the code that the calling thread is running, so that it can switch to a fiber.
  /// Any thread may adopt it again while it is not suspended.
  void adopt_thread();

  /// Undoes what switching away from the calling thread did to it. The thread's exit does the same.
  void release_thread() { NativeFiber::release_thread(); }

  /// Suspends this context, which must be the running one, and resumes `next`, which must be another.
  /// Returns when something switches back, perhaps on another thread. This context is fit to be resumed
  /// only once `next` is running, so it is `next` that must tell other threads about it.
  void switch_to(Context& next) {
    if (has_other_runtimes()) [[unlikely]] {
      return switch_with_other_runtimes(next);
    }
    switch_with_own_runtime(next);
  }

  /// Gives the OS back the pages of this fiber's stack that lie beneath its frames. The fiber must stay
  /// suspended meanwhile. Does nothing for one that has never run, or for a thread's stack. Windows frees the
  /// memory, but goes on counting it as committed.
  void discard_unused_stack() { native_.discard_unused_stack(); }

  /// Whether the caller, which runs in this context, has half of `stack_size` left. False on any other stack:
  /// a thread's, or a fiber of the user's own.
  bool has_half_stack_left() const { return roomy_stack_.contains(instructions::read_stack_pointer()); }

  /// Whether the caller, which runs in this context, is inside a catch block or is being unwound.
  bool has_exception_in_flight() const {
#if defined(_MSC_VER)
    return std::uncaught_exceptions() != 0 || std::current_exception() != nullptr;
#else
    return !exceptions().is_empty();
#endif
  }

  /// What std::uncaught_exceptions() would tell the caller, which runs in this context.
  int uncaught_exceptions() const {
#if defined(_MSC_VER)
    return std::uncaught_exceptions();
#else
    return static_cast<int>(exceptions().uncaught);
#endif
  }

  /// Whether `address` lies in the guard region beneath this fiber's stack. Safe in a signal handler.
  bool guard_contains(const void* address) const {
    return native_.guard().contains(reinterpret_cast<std::uintptr_t>(address));
  }

 private:
  friend struct detail::DebugLayout;

#if defined(_MSC_VER)
  static constexpr bool runtime_keeps_exceptions_per_thread = false;  // It uses fiber-local storage.
#else
  static constexpr bool runtime_keeps_exceptions_per_thread = true;
#endif

  void switch_with_other_runtimes(Context& next);

  WEFT_ALWAYS_INLINE void switch_with_own_runtime(Context& next) {
    // The address of the thread's record is handed from context to context. Asking the runtime for it
    // would cost a call, which the compiler may also reuse after the fiber has moved to another thread.
    ExceptionRecord* const live = thread_exceptions_;
    next.thread_exceptions_ = live;
    if constexpr (runtime_keeps_exceptions_per_thread) {
      saved_exceptions_ = *live;
      *live = next.saved_exceptions_;
    }

    if constexpr (NativeFiber::switches_float_modes) {
      native_.switch_to(next.native_);
    } else {
      const FloatModes modes = FloatModes::current();
      native_.switch_to(next.native_);
      modes.apply();
    }
  }

  ExceptionRecord exceptions() const {
    if (has_other_runtimes()) [[unlikely]] {
      return with_other_records(*thread_exceptions_);
    }
    return *thread_exceptions_;
  }

  [[noreturn]] static void begin(void* context);

  // What a switch touches comes first, to share a cache line.
  ExceptionRecord* thread_exceptions_ = nullptr;
  ExceptionRecord saved_exceptions_;
  AddressRange roomy_stack_;
  NativeFiber native_;

  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  std::size_t stack_size_ = 0;
};

}  // namespace weft::detail::platform
