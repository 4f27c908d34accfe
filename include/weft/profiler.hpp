// Recording what every thread does. profile.hpp has the ways to read the result.
#pragma once

#include <cstddef>
#include <memory>

#include "weft/detail/compiler.hpp"
#include "weft/profile.hpp"

namespace weft {

namespace detail {
class Observer;
namespace profiling {
class Session;
}
}  // namespace detail

/// Settings for a `Profiler`.
struct ProfilerOptions {
  /// The most memory that one thread's events take. When it is full, the oldest frames are dropped. It is
  /// allocated as it is needed, in blocks of 64 KB, and is never less than two blocks.
  std::size_t bytes_per_thread = std::size_t{16} << 20;
};

/// Records all jobs, waits and zones of the process, from its construction until `stop()`. It may start and
/// stop on any thread or in a job, before, during or after a `Scheduler`'s life. Several may run at once.
class Profiler {
 public:
  /// Starts recording.
  WEFT_API explicit Profiler(ProfilerOptions options = {});
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  /// Discards the recording, unless `stop()` has taken it.
  WEFT_API ~Profiler();

  /// Ends a frame and begins the next. Any thread may call it, but not during `stop()`. Afterwards it does
  /// nothing.
  WEFT_API void mark_frame();

  /// Stops recording and analyses the newest frames. Work that is still running ends as `cut_off`. A second
  /// call gives an empty profile.
  [[nodiscard]] WEFT_API Profile stop();

 private:
  std::unique_ptr<detail::profiling::Session> session_;  // Null once stopped.
};

/// Shows its own lifetime as a named span, in a profile and in Tracy. It may cross a park, but not a
/// `co_await`. Zones must end in the reverse order of their beginning, as local variables do.
class Zone {
 public:
  /// `name` is a literal, or comes from `intern`.
  [[nodiscard]] WEFT_API explicit Zone(const char* name);
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  WEFT_API ~Zone();

 private:
  detail::Observer* observer_;  // Null if nobody was told of its beginning.
};

}  // namespace weft
