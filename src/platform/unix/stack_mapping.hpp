// What a back end does for a GuardedStack.
#pragma once

#include <cstddef>
#include <optional>

#include "platform/stack.hpp"

namespace weft::detail::platform {

struct StackMapping {
  AddressRange guard;
  AddressRange usable;
  bool is_protected = false;  // The guard is a mapping of its own, and not a marker in the page table.

  static StackMapping at(void* memory, std::size_t guard_size, std::size_t usable_size, bool is_protected) {
    const auto begin = reinterpret_cast<std::uintptr_t>(memory);
    return {{begin, guard_size}, {begin + guard_size, usable_size}, is_protected};
  }
};

/// Both sizes are whole pages. Nothing if the OS has no memory or mappings left.
std::optional<StackMapping> map_stack(std::size_t guard_size, std::size_t usable_size);

void unmap_stack(const StackMapping& stack);

}  // namespace weft::detail::platform
