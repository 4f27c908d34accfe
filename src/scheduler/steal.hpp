// Taking work from other slots.
#pragma once

#include "scheduler/thread.hpp"

namespace weft::detail {

/// Whether the thief may hold off for some microseconds where stealing has not been paying. It then counts as
/// searching until the caller calls stop_searching().
enum class Pacing : bool { no, yes };

/// Either may miss work that another thief is after.
Work* steal_job(Thread& thread, Priority band, Pacing pacing);
Work* steal_ready(Thread& thread, Priority band);

}  // namespace weft::detail
