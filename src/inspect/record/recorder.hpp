// The observer behind every Profiler. It writes each event to the log of the thread where it happens.
#pragma once

#include <vector>

#include "inspect/record/event_log.hpp"
#include "scheduler/hooks/observer.hpp"

namespace weft::detail::profiling {

Observer& recorder();

/// Every log that there is. They are reused by later threads, and never freed.
std::vector<EventLog*> event_logs();

/// Shows the calling thread to the recordings. Returns its log if this is a plain thread outside any job.
const EventLog* record_presence();

}  // namespace weft::detail::profiling
