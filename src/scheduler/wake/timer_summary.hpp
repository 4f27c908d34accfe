// What threads need to know about the timers between two jobs, and on their way to sleep.
#pragma once

#include <cstddef>

#include "scheduler/job/thread.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail::timers {

struct alignas(platform::false_sharing_range) Summary {
  Relaxed<Deadline::rep> earliest{never.time_since_epoch().count()};
  Relaxed<std::size_t> pending;
  Atomic<Thread*> watcher{nullptr};
};

inline constinit Summary summary;

inline Deadline earliest() { return Deadline(Deadline::duration(summary.earliest)); }
inline bool need_a_watcher() { return earliest() != never && summary.watcher.load() == nullptr; }

}  // namespace weft::detail::timers
