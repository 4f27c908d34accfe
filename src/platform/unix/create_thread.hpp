#pragma once

#include <pthread.h>

namespace weft::detail::platform {

/// pthread_create, with the attributes that the back end wants. False if the OS refuses.
bool create_thread(pthread_t& thread, void* (*run)(void*), void* argument);

}  // namespace weft::detail::platform
