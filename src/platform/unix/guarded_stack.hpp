#pragma once

#include <cstddef>

#include "platform/unix/stack_mapping.hpp"

namespace weft::detail::platform {

/// Memory for a stack, committed as it is used, above a region that faults when touched.
class GuardedStack {
 public:
  GuardedStack() = default;
  GuardedStack(const GuardedStack&) = delete;
  GuardedStack& operator=(const GuardedStack&) = delete;
  ~GuardedStack();

  /// Reserves at least `size` usable bytes. False if the OS has no memory or mappings left.
  [[nodiscard]] bool map(std::size_t size);

  /// Frees the whole pages beneath `address`, if that is in the stack. They come back when next touched.
  void discard_below(std::uintptr_t address);

  /// Gives the memory up without freeing it.
  void leak() { mapping_ = {}; }

  AddressRange guard() const { return mapping_.guard; }
  AddressRange usable() const { return mapping_.usable; }

 private:
  StackMapping mapping_;
};

}  // namespace weft::detail::platform
