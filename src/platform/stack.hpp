// What stacks have in common on every platform. They all grow downwards.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail {
struct DebugLayout;
}

namespace weft::detail::platform {

/// The least size of the region beneath a fiber's stack that faults when touched.
inline constexpr std::size_t min_guard_size = 64 * 1024;

struct AddressRange {
  std::uintptr_t begin = 0;
  std::size_t size = 0;

  /// One comparison: an address below `begin` wraps around to a huge offset.
  bool contains(std::uintptr_t address) const { return address - begin < size; }

  AddressRange without_lowest(std::size_t bytes) const {
    return bytes < size ? AddressRange{begin + bytes, size - bytes} : AddressRange{};
  }
};

/// The usable part of the stack that the OS gave the calling thread, or nothing if that cannot be found.
/// It may be slow.
AddressRange find_thread_stack();

/// While this is on, the stacks that the calling thread frees are kept for the next that it makes, where the
/// OS allows that. Turning it off frees them.
void recycle_stacks(bool on);

}  // namespace weft::detail::platform
