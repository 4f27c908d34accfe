// The C++ runtime keeps each thread's exceptions in flight. A module that is linked with a static copy of
// the runtime has records of its own, which must travel with a fiber just as weft's do.
#pragma once

#include <atomic>
#include <optional>

#include "platform/cpu.hpp"

namespace weft::detail::platform {

/// The Itanium C++ ABI's `__cxa_eh_globals`: what `throw;` and std::uncaught_exceptions() look at.
struct ExceptionRecord {
  void* caught = nullptr;
  unsigned uncaught = 0;  // Wraps around in a runtime that catches what another one threw.

  bool is_empty() const { return caught == nullptr && uncaught == 0; }
};

/// The calling thread's record in the runtime that weft is linked with. Null with MSVC.
ExceptionRecord* own_exception_record();

/// Given a cache line to itself because every switch reads it.
struct alignas(false_sharing_range) OtherRuntimes {
  std::atomic<bool> exist{false};
};
inline constinit OtherRuntimes other_runtimes;

/// Relaxed: whatever lets a thread run a module's code also orders this after the module's initialisers.
inline bool has_other_runtimes() { return other_runtimes.exist.load(std::memory_order_relaxed); }

/// A record that is kept on the stack of a suspended fiber.
struct TakenRecord {
  unsigned runtime;
  ExceptionRecord record;
};

/// Empties one of the calling thread's records in the other runtimes. Nothing if they are all empty.
std::optional<TakenRecord> take_other_record();

/// Makes a record the calling thread's, unless its runtime has been unloaded.
void restore_other_record(const TakenRecord& taken);

/// `own` plus the calling thread's records in the other runtimes.
ExceptionRecord with_other_records(ExceptionRecord own);

}  // namespace weft::detail::platform
