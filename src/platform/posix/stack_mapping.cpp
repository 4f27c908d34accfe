#include "platform/unix/stack_mapping.hpp"

#include <sys/mman.h>

namespace weft::detail::platform {

std::optional<StackMapping> map_stack(std::size_t guard_size, std::size_t usable_size) {
#if defined(__OpenBSD__)
  constexpr int flags = MAP_PRIVATE | MAP_ANON | MAP_STACK;  // It kills a thread that runs on other memory.
#else
  constexpr int flags = MAP_PRIVATE | MAP_ANON;
#endif
  void* const memory = mmap(nullptr, guard_size + usable_size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) return std::nullopt;
  const StackMapping stack = StackMapping::at(memory, guard_size, usable_size, true);
  if (mprotect(memory, guard_size, PROT_NONE) == 0) return stack;
  unmap_stack(stack);
  return std::nullopt;
}

void unmap_stack(const StackMapping& stack) {
  munmap(reinterpret_cast<void*>(stack.guard.begin), stack.guard.size + stack.usable.size);
}

}  // namespace weft::detail::platform
