// POSIX has no way to ask for a running thread's stack, so each system has its own.
#include <pthread.h>
#if __has_include(<pthread_np.h>)
#include <pthread_np.h>
#endif

#include "platform/stack.hpp"

namespace weft::detail::platform {

#if defined(__APPLE__)

AddressRange find_thread_stack() {
  const std::size_t size = pthread_get_stacksize_np(pthread_self());
  return {reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self())) - size, size};
}

#elif defined(__linux__) || defined(__FreeBSD__) || defined(__NetBSD__)

AddressRange find_thread_stack() {
  pthread_attr_t attributes;
#if defined(__FreeBSD__)
  if (pthread_attr_init(&attributes) != 0) return {};
  const bool found = pthread_attr_get_np(pthread_self(), &attributes) == 0;
#else
  // For Linux's main thread, this reads /proc/self/maps.
  const bool found = pthread_getattr_np(pthread_self(), &attributes) == 0;
  if (!found) return {};
#endif
  void* lowest = nullptr;
  std::size_t size = 0;
  if (found) pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(lowest), size};
}

#else

AddressRange find_thread_stack() { return {}; }

#endif

}  // namespace weft::detail::platform
