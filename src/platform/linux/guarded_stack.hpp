#pragma once

#include <cstddef>

#include "platform/stack.hpp"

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
  void leak() { guard_ = usable_ = {}; }

  AddressRange guard() const { return guard_; }
  AddressRange usable() const { return usable_; }

 private:
  AddressRange guard_;
  AddressRange usable_;
  bool is_protected_ = false;  // The guard is a mapping of its own, and not a marker.
};

/// So many stacks at a time have a mapping to themselves. Further guards are markers, if Linux has those.
std::size_t most_protected_guards();

}  // namespace weft::detail::platform
