// What weft needs to know about the processor.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(_MSC_VER) && defined(_M_X64)
#include "platform/cpu/x86_64_msvc.hpp"
#elif defined(__x86_64__)
#include "platform/cpu/x86_64.hpp"
#elif defined(__aarch64__)
#include "platform/cpu/aarch64.hpp"
#else
#error "weft runs on x86-64 and AArch64; src/platform/cpu has no port to this processor."
#endif

namespace weft::detail::platform {

inline constexpr std::size_t cache_line = 64;

/// How far apart to keep data that different threads write. Prefetchers fetch lines in pairs.
inline constexpr std::size_t false_sharing_range = 128;

/// One turn of a spin loop. Takes from a few to some tens of nanoseconds, depending on the processor.
inline void cpu_relax() { instructions::pause(); }

/// Starts to bring in a cache line that the caller is about to write. Any address will do.
inline void prefetch_to_write(const void* address) { instructions::prefetch_to_write(address); }

/// The same, for one that it will only read.
inline void prefetch_to_read(const void* address) { instructions::prefetch_to_read(address); }

/// The cheapest clock there is. Its rate is constant but unknown, and two cores may disagree slightly.
/// It may jump either way when the machine is suspended.
inline std::uint64_t ticks() { return instructions::read_counter(); }

/// How many threads can run at once, given the process's affinity and any container quota (rounded up). At
/// least 1. It makes no difference if the caller has been pinned. The POSIX back end knows of neither limit.
unsigned usable_cores();

/// The floating-point rounding mode, denormal handling and traps; not the sticky exception flags.
class FloatModes {
 public:
  /// The calling thread's, as they are when this is made. That is quicker than current(), if they are not
  /// looked at straight away.
  using Saved = instructions::SavedFloatControl;
  explicit FloatModes(const Saved& saved) : control_(saved.word()) {}

  static FloatModes current() { return FloatModes(Saved()); }

  /// Round to nearest, keep denormals, trap nothing.
  static constexpr FloatModes standard() { return FloatModes(instructions::standard_float_control); }

  /// Makes these the calling thread's modes.
  void apply() const { instructions::write_float_control(control_); }

  bool operator==(const FloatModes&) const = default;

 private:
  explicit constexpr FloatModes(std::uint32_t control) : control_(control) {}

  std::uint32_t control_;
};

}  // namespace weft::detail::platform
