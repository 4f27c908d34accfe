// What a job can ask about itself. In a loop's piece or a `join`'s arm, it is the caller that answers.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"

namespace weft {

namespace detail {
WEFT_API void sleep_until(Deadline deadline);
}

namespace this_job {

/// Whether the job has been asked to stop. Once this has returned true, the job ends `cancelled` unless it
/// fails. Always false in a raw job and outside any job.
WEFT_API bool cancelled();

/// Makes the job end `failed` with this text, when it returns. The first failure counts. In a raw job or
/// outside any job nobody can look at it, so it is a `lost_failure` warning.
WEFT_API void fail(std::string_view why);

/// The job's name; empty if it has none, or outside any job.
WEFT_API const char* name();

/// In a graph's node: which run of that graph it is in, counted from 0 in the order of launching. A
/// sub-graph's nodes get the answer of the outermost graph. In any other job it is `no_value`.
WEFT_API std::uint64_t run_index();

/// Lets one other runnable job, of any priority, have a turn first.
WEFT_API void yield();

/// Parks the job, or blocks a plain thread, for at least this long. Cancelling the job cuts it short.
template <class Rep, class Period>
void sleep_for(std::chrono::duration<Rep, Period> time) {
  detail::sleep_until(detail::deadline_after(time));
}

/// As `sleep_for`, until a time on any clock, which may run at any rate, stop or jump.
template <class Clock, class Duration>
void sleep_until(std::chrono::time_point<Clock, Duration> time) {
  detail::wait_on_clock(time, [](detail::Deadline deadline) {
    detail::sleep_until(deadline);
    return detail::now() < deadline;  // Only cancelling ends it early.
  });
}

}  // namespace this_job
}  // namespace weft
