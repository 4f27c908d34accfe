#include "platform/thread_local.hpp"

#if !defined(_MSC_VER)
#include <pthread.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>

#include "platform/fatal.hpp"
#include "weft/detail/compiler.hpp"

// What the compiler calls to have a thread_local destroyed. No header need declare it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#if defined(__APPLE__)
extern "C" void _tlv_atexit(void (*destroy)(void*), void* object);
#elif defined(WEFT_POSIX)
extern "C" WEFT_VISIBLE int weft_thread_atexit(void (*destroy)(void*), void* object,
                                               void* library) __asm__("__cxa_thread_atexit");
#endif
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weft::detail::platform {
namespace {

struct ExitCalls {
  std::array<void (*)(), max_thread_exit_calls> functions{};
  std::size_t count = 0;

  void run() {
    while (count > 0) functions[--count]();
  }
};

WEFT_THREAD_LOCAL ExitCalls exit_calls;

#if defined(_MSC_VER)

void run_at_thread_exit(ExitCalls& calls) {
  thread_local struct Runner {
    ExitCalls& pending;
    ~Runner() { pending.run(); }
  } runner{calls};
}

#elif defined(WEFT_POSIX)

// On macOS thread_local storage is gone by the time that a pthread key's destructor runs. So this queues up
// with the destructors of thread_local objects, and again if one of those goes on to use weft.
void run_at_thread_exit(ExitCalls& calls) {
  const auto run = [](void* pending) { static_cast<ExitCalls*>(pending)->run(); };
#if defined(__APPLE__)
  _tlv_atexit(run, &calls);
#else
  static char in_this_library;  // Its address keeps the library loaded until the call is made.
  weft_thread_atexit(run, &calls, &in_this_library);
#endif
}

#else

// A pthread key serves better than a thread_local's destructor. With glibc it runs after all of those, so
// they may still use weft; with MinGW those run on storage that has been freed.
pthread_key_t exit_key;
constinit std::atomic<bool> exit_key_exists{false};

// Before other initialisers, because MinGW destroys keys in order and keeps thread_local storage under one
// that it makes on first use. A DLL loaded later is too late for that, so the calls are looked up afresh:
// it then finds none, where the key's value would point to freed memory.
__attribute__((constructor(101))) void create_exit_key() {
  exit_key_exists = pthread_key_create(&exit_key, [](void*) { exit_calls.run(); }) == 0;
}

// A thread that outlives an unloaded library must not call into it.
__attribute__((destructor(101))) void delete_exit_key() {
  if (exit_key_exists.exchange(false)) pthread_key_delete(exit_key);
}

void run_at_thread_exit(ExitCalls& calls) {
  if (exit_key_exists) pthread_setspecific(exit_key, &calls);
}

#endif

}  // namespace

WEFT_NOINLINE void call_at_thread_exit(void (*function)()) {
  ExitCalls& calls = *opaque(&exit_calls);
  auto* const first = calls.functions.data();
  if (std::find(first, first + calls.count, function) != first + calls.count) return;
  if (calls.count == max_thread_exit_calls) fatal("too many thread-exit calls; raise max_thread_exit_calls");
  calls.functions[calls.count++] = function;
  run_at_thread_exit(calls);
}

}  // namespace weft::detail::platform
