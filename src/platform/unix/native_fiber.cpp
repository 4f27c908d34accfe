#include "platform/unix/native_fiber.hpp"

#include <atomic>

#include "platform/cpu.hpp"

namespace weft::detail::platform {
namespace {

// If every stack began at a page boundary, the busiest frames of all fibers would compete for the same few
// cache sets, and loads from one stack would seem to depend on stores to another.
constexpr std::size_t stagger_step = 3 * cache_line;
constexpr std::size_t stagger_count = 16;

std::size_t next_stagger() {
  static constinit std::atomic<std::size_t> fibers_started{0};
  return fibers_started++ % stagger_count * stagger_step;
}

}  // namespace

bool NativeFiber::create(std::size_t stack_size, void (*entry)(void*), void* argument) {
  entry_ = entry;
  argument_ = argument;
  return stack_.map(stack_size + stagger_count * stagger_step);
}

// Left until now so that a fiber that never runs touches no memory, the sanitizers' included.
void NativeFiber::prepare_first_switch_to(NativeFiber& next) {
  const AddressRange usable = next.stack();
  const std::size_t size = usable.size - next_stagger();
  next.registers_ = fcontext::make_fcontext(reinterpret_cast<void*>(usable.begin + size), size, begin);
  next.sanitizer_.prepare(usable);
  starting_ = &next;
}

#if defined(__x86_64__)
// The arguments for `function` are already in their registers, and its address is in rdx. The attributes
// keep the compiler from adding any code.
__attribute__((naked, no_stack_protector, no_instrument_function,
               no_profile_instrument_function)) fcontext::transfer_t
NativeFiber::enter_by_jump(fcontext::fcontext_t /*target*/, void* /*data*/, Jump /*function*/) {
  asm("lea 1f(%rip), %rax\n"
      "push %rax\n"
      "jmp *%rdx\n"
      "1: ret\n");
}
#endif

void NativeFiber::begin(fcontext::transfer_t transfer) {
  NativeFiber& self = *static_cast<NativeFiber*>(transfer.data)->starting_;
  self.arrive(transfer);
  self.entry_(self.argument_);
}

}  // namespace weft::detail::platform
