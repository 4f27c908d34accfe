// OS threads. Unlike std::thread, these report a failure to start without an exception.
#pragma once

#include <cstdint>

namespace weft::detail::platform {

/// A thread that has been started must be joined or forgotten before this object is destroyed.
class Thread {
 public:
  Thread() = default;
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

  /// Runs `entry(argument)` on a new thread; false if the OS refuses. Number a pool's threads from 0 in
  /// `index`, which spreads them over Windows' processor groups. Unless the back end is POSIX, the
  /// thread may use the cores that the process was started with, even if the caller has been pinned.
  [[nodiscard]] bool start(void (*entry)(void* argument), void* argument, unsigned index);

  /// Waits for the thread to end. Does nothing if none was started, or it has been joined.
  void join();

  /// Drops the handle without waiting, as a forked child must, which has none of its parent's threads. This
  /// object must still live until `entry` has been called.
  void forget();

 private:
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  std::uintptr_t handle_ = 0;
};

/// Has the child of every later `fork` call `function` before `fork` returns. Each request adds a call, and
/// lasts until the library is unloaded. Does nothing on Windows.
void call_in_forked_child(void (*function)());

/// Names the calling thread for debuggers and profilers. Windows keeps the first 63 bytes, the others 15.
void name_this_thread(const char* name);

/// From now on the calling thread, when it wakes, lets a running one finish its time slice. It keeps its
/// share of the cores. Does nothing where the OS has no such setting, or refuses it.
void stop_preempting_on_wake();

/// Offers the rest of the time slice to another thread.
void yield_thread();

}  // namespace weft::detail::platform
