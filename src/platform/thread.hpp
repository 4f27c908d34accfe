// OS threads. Unlike std::thread, these report a failure to start without an exception.
#pragma once

#include <cstdint>

namespace weft::detail::platform {

/// A thread that has been started must be joined before this object is destroyed.
class Thread {
 public:
  Thread() = default;
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

  /// Runs `entry(argument)` on a new thread; false if the OS refuses. Number a pool's threads from 0 in
  /// `index`, which spreads them over Windows' processor groups.
  [[nodiscard]] bool start(void (*entry)(void* argument), void* argument, unsigned index);

  /// Waits for the thread to end. Does nothing if none was started, or it has been joined.
  void join();

 private:
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  std::uintptr_t handle_ = 0;
};

/// Names the calling thread for debuggers and profilers. Linux keeps the first 15 bytes, Windows 63.
void name_this_thread(const char* name);

/// Offers the rest of the time slice to another thread.
void yield_thread();

}  // namespace weft::detail::platform
