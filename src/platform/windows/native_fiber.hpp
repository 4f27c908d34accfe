// The stack and registers of a Context, on Win32 fibers.
#pragma once

#include <cstddef>

#include "platform/stack.hpp"

namespace weft::detail::platform {

/// Until create() is called, it stands for whichever stack switches away through it.
class NativeFiber {
 public:
  // FIBER_FLAG_FLOAT_SWITCH is documented for x86 alone, and Wine ignores it.
  static constexpr bool switches_float_modes = false;

  NativeFiber() = default;
  NativeFiber(const NativeFiber&) = delete;
  NativeFiber& operator=(const NativeFiber&) = delete;
  ~NativeFiber();

  [[nodiscard]] bool create(std::size_t stack_size, void (*entry)(void*), void* argument);
  void switch_to(NativeFiber& next);
  static void release_thread();
  void discard_unused_stack();

  /// Both are empty until the fiber has started, since Windows tells only the running one about its stack.
  AddressRange stack() const { return stack_; }
  AddressRange guard() const { return guard_; }

 private:
  static void begin(void* fiber);

  void* handle_ = nullptr;
  void (*entry_)(void*) = nullptr;  // Set only if this object owns the fiber.
  void* argument_ = nullptr;
  std::uintptr_t stack_pointer_ = 0;  // When it last switched away.
  AddressRange stack_;
  AddressRange guard_;
};

}  // namespace weft::detail::platform
