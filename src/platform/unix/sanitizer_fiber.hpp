// Tells the sanitizers when a thread changes stacks.
#pragma once

#include <cstddef>

#include "platform/sanitizer.hpp"
#include "platform/stack.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {

/// A sanitizer's view of one context. prepare() comes before a fiber first runs, leave_for() just before
/// each jump, and arrive_from() just after it, on the other side.
#if WEFT_ADDRESS_SANITIZER

class SanitizerFiber {
 public:
  // AddressSanitizer frees a fiber's fake stack only as the fiber leaves for good, which an abandoned one
  // never does. So pretend to visit it.
  __attribute__((no_sanitize_address)) ~SanitizerFiber() {
    if (!prepared_ || fake_stack_ == nullptr) return;
    void* own_fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&own_fake_stack, lowest_, size_);
    __sanitizer_finish_switch_fiber(fake_stack_, &lowest_, &size_);
    __sanitizer_start_switch_fiber(nullptr, lowest_, size_);
    __sanitizer_finish_switch_fiber(own_fake_stack, nullptr, nullptr);
  }

  void prepare(AddressRange stack) {
    lowest_ = reinterpret_cast<const void*>(stack.begin);
    size_ = stack.size;
    prepared_ = true;
  }

  WEFT_ALWAYS_INLINE void leave_for(SanitizerFiber& next) {
    __sanitizer_start_switch_fiber(&fake_stack_, next.lowest_, next.size_);
  }

  // This is also how the bounds of an adopted thread's stack become known.
  WEFT_ALWAYS_INLINE void arrive_from(SanitizerFiber& previous) {
    __sanitizer_finish_switch_fiber(fake_stack_, &previous.lowest_, &previous.size_);
  }

 private:
  void* fake_stack_ = nullptr;
  const void* lowest_ = nullptr;
  std::size_t size_ = 0;
  bool prepared_ = false;
};

#elif WEFT_THREAD_SANITIZER

class SanitizerFiber {
 public:
  ~SanitizerFiber() {
    if (prepared_) __tsan_destroy_fiber(fiber_);
  }

  void prepare(AddressRange) {
    fiber_ = __tsan_create_fiber(0);
    prepared_ = true;
  }

  // Always inlined: returning from here would pop a frame off the next fiber's shadow stack.
  WEFT_ALWAYS_INLINE void leave_for(SanitizerFiber& next) {
    if (!prepared_) fiber_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(next.fiber_, 0);  // 0: what came before the switch happens before what follows.
  }

  void arrive_from(SanitizerFiber&) {}

 private:
  void* fiber_ = nullptr;
  bool prepared_ = false;
};

#else

class SanitizerFiber {
 public:
  void prepare(AddressRange) {}
  void leave_for(SanitizerFiber&) {}
  void arrive_from(SanitizerFiber&) {}
};

#endif

}  // namespace weft::detail::platform
