// Says which fiber overflowed its stack before the process crashes.
#pragma once

#include <cstddef>
#include <span>

#if !defined(_WIN32)
#include "platform/unix/guarded_stack.hpp"
#endif

namespace weft::detail::platform {

/// Called on the faulting thread, inside a signal handler: it must not allocate or lock. Fills `message` and
/// returns its length, or returns 0 if the fault is not a fiber's overflow. The text is printed as it is, so
/// end it with a newline.
using Describe = std::size_t (*)(const void* fault_address, std::span<char> message);

/// From now on, faults go to `describe` first. Its message, if any, is written to stderr. Either way the
/// fault then takes its usual course: the handler that was there before, or the crash.
/// Neither call may run at the same time as the other, or itself.
void install_overflow_reporter(Describe describe);
void remove_overflow_reporter();

/// Gives the calling thread room to run the reporter when its stack is full, unless it has some already.
/// Without it an overflow still crashes, but silently. Destroy it on the thread that made it; on any other
/// the memory is leaked, since it may still be in use.
class OverflowStack {
 public:
#if defined(_WIN32)
  OverflowStack() {}  // Windows runs handlers in the guard region of the fiber itself.
  ~OverflowStack() {}
#else
  OverflowStack();
  ~OverflowStack();
#endif
  OverflowStack(const OverflowStack&) = delete;
  OverflowStack& operator=(const OverflowStack&) = delete;

#if !defined(_WIN32)
 private:
  GuardedStack stack_;
#endif
};

}  // namespace weft::detail::platform
