// The observer behind every Profiler. It writes each event to the log of the thread where it happens.
#pragma once

#include <vector>

#include "inspect/record/event_log.hpp"
#include "scheduler/hooks/observer.hpp"

namespace weft::detail::profiling {

Observer& recorder();

/// Every log that there is. They are reused by later threads, and never freed.
std::vector<EventLog*> event_logs();

struct Presence {
  Ticks time = 0;
  const EventLog* plain_thread = nullptr;  // The caller's log, if it is a plain thread outside any job.
};

/// Shows the caller to the recordings, as the code that starts one or marks its frames.
Presence record_presence();

/// Brings the calling thread's name and CPU time up to date in the recordings.
void record_usage();

}  // namespace weft::detail::profiling
