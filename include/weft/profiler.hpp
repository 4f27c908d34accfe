// Recording what every thread does. profile.hpp has the ways to read the result.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "weft/detail/compiler.hpp"
#include "weft/profile.hpp"

namespace weft {

namespace detail {
class Observer;
namespace profiling {
class Hitches;
class Session;
}  // namespace profiling
}  // namespace detail

/// Settings for a `Profiler`.
struct ProfilerOptions {
  /// The most memory that one thread's events take. When it is full, the oldest frames are dropped. It is
  /// allocated as it is needed, in blocks of 64 KB, and is never less than two blocks.
  std::size_t bytes_per_thread = std::size_t{16} << 20;

  /// A frame that takes longer than this is a hitch, and is kept for `Profiler::take_hitches()` however long
  /// the recording goes on. Zero or less keeps none.
  std::chrono::nanoseconds frame_budget{0};
  /// How many frames before a hitch, and how many after, are kept with it.
  unsigned frames_around_hitch = 2;
  /// The most hitches that are kept at a time. Of more, the slowest stay.
  std::size_t max_hitches = 8;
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

  /// Analyses the newest frames on the calling thread, while the recording goes on. Any thread may call it,
  /// but not during `stop()`. Afterwards it gives an empty profile.
  [[nodiscard]] WEFT_API Profile snapshot() const;

  /// Gives up the hitches that have been kept, oldest first, and analyses them on the calling thread. One is
  /// ready once the frames after it have been marked, or at `stop()`. Any thread may call it, at any time.
  [[nodiscard]] WEFT_API std::vector<Profile> take_hitches();

  /// Stops recording and analyses the newest frames. Work that is still running ends as `cut_off`. A second
  /// call gives an empty profile.
  [[nodiscard]] WEFT_API Profile stop();

 private:
  std::unique_ptr<detail::profiling::Hitches> hitches_;  // Null without a budget.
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
  friend class IdleZone;
  WEFT_API Zone(const char* name, bool is_idle);

  detail::Observer* observer_;  // Null if nobody was told of its beginning.
};

/// A zone in which the caller only waits for something that more cores would not hasten, such as the display
/// or a frame limiter. Its time is not work, and is left out of the critical path, the predictions and the
/// advice. Jobs that the thread runs meanwhile count as usual.
class IdleZone {
 public:
  /// `name` is a literal, or comes from `intern`.
  [[nodiscard]] explicit IdleZone(const char* name) : zone_(name, true) {}

 private:
  Zone zone_;
};

/// Names the calling thread in every profile from now on, until it ends or is named again. The name is
/// interned. It needs no scheduler and no profiler. Name workers in `Config::on_worker_start`.
WEFT_API void set_thread_name(std::string_view name);

}  // namespace weft
