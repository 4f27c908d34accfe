#include "platform/thread.hpp"

#include <pthread.h>
#if __has_include(<pthread_np.h>)
#include <pthread_np.h>
#endif

#include <array>
#include <string_view>

#include "platform/unix/create_thread.hpp"

namespace weft::detail::platform {

bool create_thread(pthread_t& thread, void* (*run)(void*), void* argument) {
  return pthread_create(&thread, nullptr, run, argument) == 0;
}

// POSIX has no call for this, and some systems refuse a long name.
void name_this_thread(const char* name) {
  std::array<char, 16> start{};
  std::string_view(name).copy(start.data(), start.size() - 1);
#if defined(__APPLE__)
  pthread_setname_np(start.data());
#elif defined(__NetBSD__)
  pthread_setname_np(pthread_self(), "%s", start.data());
#elif __has_include(<pthread_np.h>)
  pthread_set_name_np(pthread_self(), start.data());
#elif defined(__linux__)
  pthread_setname_np(pthread_self(), start.data());
#endif
}

void stop_preempting_on_wake() {}

}  // namespace weft::detail::platform
