#include "platform/context.hpp"

#if !defined(_MSC_VER)
#include <cxxabi.h>
#endif

#include <limits>

#include "platform/fatal.hpp"
#include "weft/detail/compiler.hpp"

#if defined(_LIBCPPABI_VERSION)
// libc++abi exports this, but its header leaves it out.
namespace __cxxabiv1 {
struct __cxa_eh_globals;
extern "C" __cxa_eh_globals* __cxa_get_globals();
}  // namespace __cxxabiv1
#endif

namespace weft::detail::platform {

bool Context::create(std::size_t stack_size, void (*entry)(void*), void* argument) {
  // No address space is this large, and adding the guard to such a size could wrap around.
  if (stack_size > std::numeric_limits<std::size_t>::max() / 2) return false;
  entry_ = entry;
  argument_ = argument;
  stack_size_ = stack_size;
  return native_.create(stack_size, begin, this);
}

// Out of line, so that what it learns about the thread is never reused after a switch.
WEFT_NOINLINE void Context::adopt_thread() {
#if !defined(_MSC_VER)
  thread_exceptions_ = reinterpret_cast<ExceptionRecord*>(abi::__cxa_get_globals());
#endif
}

void Context::begin(void* context) {
  Context& self = *static_cast<Context*>(context);
  self.roomy_stack_ = self.native_.stack().without_lowest(self.stack_size_ / 2);
  FloatModes::standard().apply();
  self.entry_(self.argument_);
  fatal("a fiber's entry function returned");
}

}  // namespace weft::detail::platform
