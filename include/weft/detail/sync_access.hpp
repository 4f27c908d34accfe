#pragma once

#include "weft/event.hpp"
#include "weft/mutex.hpp"
#include "weft/semaphore.hpp"

namespace weft::detail {

/// The way into the objects that coroutines wait on.
struct SyncAccess {
  static WaitQueue& queue_of(const Event& event) { return event.queue_; }
  static WaitQueue& queue_of(Mutex& mutex) { return mutex.queue_; }
  static WaitQueue& queue_of(Semaphore& semaphore) { return semaphore.queue_; }
  static const char* name_of(const auto& object) { return object.name_; }

  static MutexGuard guard(Mutex& mutex, CoroutineStack& holder) { return {mutex, holder}; }
};

}  // namespace weft::detail
