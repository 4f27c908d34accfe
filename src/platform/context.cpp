#include "platform/context.hpp"

#include <limits>

#include "platform/fatal.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {

bool Context::create(std::size_t stack_size, void (*entry)(void*), void* argument) {
  // No address space is this large, and adding the guard to such a size could wrap around.
  if (stack_size > std::numeric_limits<std::size_t>::max() / 2) return false;
  entry_ = entry;
  argument_ = argument;
  stack_size_ = stack_size;
  return native_.create(stack_size, begin, this);
}

void Context::adopt_thread() { thread_exceptions_ = own_exception_record(); }

// Each call holds one record, so any number of them wait on this stack, and nothing is allocated.
WEFT_NOINLINE void Context::switch_with_other_runtimes(Context& next) {
  const std::optional<TakenRecord> taken = take_other_record();
  if (!taken) return switch_with_own_runtime(next);
  switch_with_other_runtimes(next);
  restore_other_record(*taken);
}

void Context::begin(void* context) {
  Context& self = *static_cast<Context*>(context);
  self.roomy_stack_ = self.native_.stack().without_lowest(self.stack_size_ / 2);
  FloatModes::standard().apply();
  self.entry_(self.argument_);
  fatal("a fiber's entry function returned");
}

}  // namespace weft::detail::platform
