// The stack and registers of a Context, on Boost.Context's lowest layer.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

#include "platform/unix/guarded_stack.hpp"
#include "platform/unix/sanitizer_fiber.hpp"

namespace weft::detail::platform {

namespace fcontext = boost::context::detail;

/// Until create() is called, it stands for whichever stack switches away through it.
class NativeFiber {
 public:
#if defined(__x86_64__)
  static constexpr bool switches_float_modes = true;
#else
  static constexpr bool switches_float_modes = false;  // Boost.Context leaves AArch64's FPCR alone.
#endif

  [[nodiscard]] bool create(std::size_t stack_size, void (*entry)(void*), void* argument);

  void switch_to(NativeFiber& next) {
    if (next.registers_ == nullptr) [[unlikely]] {
      prepare_first_switch_to(next);
    }
    const fcontext::fcontext_t target = next.registers_;
    sanitizer_.leave_for(next.sanitizer_);
    arrive(jump(target, this));
  }

  static void release_thread() {}

  // The saved registers are the lowest thing on the stack.
  void discard_unused_stack() { stack_.discard_below(reinterpret_cast<std::uintptr_t>(registers_)); }

  AddressRange stack() const { return stack_.usable(); }
  AddressRange guard() const { return stack_.guard(); }

 private:
  friend struct detail::DebugLayout;

#if defined(__x86_64__)
  // jump_fcontext is entered by a call but left by a jump. That puts the processor's stack of return
  // addresses out of step, so that every return after a switch is mispredicted. This enters it by a jump as
  // well, with a return address pushed by hand.
  WEFT_ALWAYS_INLINE static fcontext::transfer_t jump(fcontext::fcontext_t target, void* data) {
    return enter_by_jump(target, data, fcontext::jump_fcontext);
  }
  using Jump = decltype(&fcontext::jump_fcontext);
  static fcontext::transfer_t enter_by_jump(fcontext::fcontext_t target, void* data, Jump function);
#else
  WEFT_ALWAYS_INLINE static fcontext::transfer_t jump(fcontext::fcontext_t target, void* data) {
    return fcontext::jump_fcontext(target, data);
  }
#endif

  // A jump reports where it left the previous fiber's registers only to the fiber that it resumes.
  WEFT_ALWAYS_INLINE void arrive(fcontext::transfer_t transfer) {
    NativeFiber& previous = *static_cast<NativeFiber*>(transfer.data);
    sanitizer_.arrive_from(previous.sanitizer_);
    previous.registers_ = transfer.fctx;
  }

  void prepare_first_switch_to(NativeFiber& next);
  static void begin(fcontext::transfer_t transfer);

  fcontext::fcontext_t registers_ = nullptr;
  NativeFiber* starting_ = nullptr;  // Tells begin() which fiber it is.
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  GuardedStack stack_;
  [[no_unique_address]] SanitizerFiber sanitizer_;
};

}  // namespace weft::detail::platform
