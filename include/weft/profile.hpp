// A finished recording, and the three ways to read it: a summary, a trace and a report.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "weft/detail/compiler.hpp"

namespace weft {

namespace detail::profiling {
struct ProfileData;
}

/// What a `Profiler` recorded. It owns copies of the names, needs no scheduler, and never changes, so any
/// number of threads may read it. Copies share the data; the views it hands out last as long as any copy.
class Profile {
 public:
  /// What a span ran. More kinds may follow.
  enum class Kind : std::uint8_t {
    job,         ///< A job of any sort: raw, scheduled, spawned in a scope, or a coroutine.
    graph_node,  ///< A node of a `TaskGraph`.
    loop_piece,  ///< A range of a parallel loop, under the loop's name.
    join_arm,    ///< One callable of a `join`.
    zone,        ///< A user's `Zone`.
    thread,      ///< A plain thread's own code, outside any job. `spans()` leaves these out.
  };

  /// Why a span ended: its work finished, or what it began to wait for. More reasons may follow.
  enum class Ending : std::uint8_t {
    finished,   ///< It did not wait.
    cut_off,    ///< It was still running when the recording stopped.
    counter,    ///< A `jobs::Counter`.
    job,        ///< A handle, future, scope, group or graph run, or `wait_all`.
    loop,       ///< The other pieces of its loop, or the other arms of its `join`.
    mutex,      ///< A `Mutex` or `SharedMutex`.
    semaphore,  ///< A `Semaphore`.
    event,      ///< An `Event`, a `ConditionVariable` or a `jobs::park`.
    sleep,      ///< A time, or a `GameClock`.
    channel,    ///< An item from a `Channel`, or room in one.
    queue,      ///< The next job, in `ThreadQueue::serve`.
    yield,      ///< Its next turn.
  };

  /// One unbroken stay on one thread. Work that parks has a span for each stay; work that a waiter runs in
  /// place, and zones, lie inside the span around them.
  struct Span {
    std::string_view name;             ///< Of the job, node, loop or zone.
    unsigned slot = 0;                 ///< The thread's `thread_slot()`.
    std::size_t frame = 0;             ///< The frame in which it began, counting dropped frames too.
    std::chrono::nanoseconds begin{};  ///< Since the profiler started.
    std::chrono::nanoseconds end{};    ///< Since the profiler started.
    Kind kind = Kind::job;             ///< What ran.
    Ending ending = Ending::finished;  ///< Why it ended.
    std::string_view waited_for;       ///< The name of the object waited for, if it has one.
    bool idle = false;                 ///< It is an `IdleZone`.
  };

  /// The machines for which frame times are predicted.
  static constexpr std::array<unsigned, 6> simulated_cores{2, 4, 8, 16, 32, 64};

  /// One frame's figures. Where frames overlap, the last two are the time from one frame's end to the next.
  struct Frame {
    std::size_t number = 0;                    ///< Counting dropped frames too.
    std::chrono::nanoseconds begin{};          ///< Since the profiler started.
    std::chrono::nanoseconds end{};            ///< Since the profiler started.
    std::chrono::nanoseconds work{};           ///< In jobs other than blocking calls, on all threads.
    std::chrono::nanoseconds idle{};           ///< In an `IdleZone` of the thread that marks the frames.
    std::chrono::nanoseconds preempted{};      ///< For which the OS held up running code, on all threads.
    std::chrono::nanoseconds critical_path{};  ///< Its time with a core for everything.
    std::array<std::chrono::nanoseconds, simulated_cores.size()>
        simulated{};  ///< Its time on each of those machines.
  };

  /// One thread's totals over the kept frames.
  struct Thread {
    unsigned slot = 0;         ///< Its `thread_slot()`.
    std::string_view name;     ///< As the trace and the report show it.
    double busy_share = 0;     ///< The part of the time that it spent running jobs, from 0 to 1.
    std::uint64_t steals = 0;  ///< Jobs that it took from other threads.
    std::uint64_t parks = 0;   ///< Times that a job on it stopped to wait.
  };

  /// An empty profile.
  WEFT_API Profile();
  /// For the library's use.
  WEFT_API explicit Profile(std::shared_ptr<const detail::profiling::ProfileData> data);

  /// Every span, in order of `begin`.
  [[nodiscard]] WEFT_API std::span<const Span> spans() const;
  /// Every kept frame, in order. A recording without marks is one frame.
  [[nodiscard]] WEFT_API std::span<const Frame> frames() const;
  /// Every recorded thread, in order of `slot`.
  [[nodiscard]] WEFT_API std::span<const Thread> threads() const;

  /// Plain text: frame times, utilisation, waits, the critical path, simulated scaling, and advice.
  [[nodiscard]] WEFT_API std::string summary() const;
  /// Writes Chrome trace JSON, whatever the stream's locale and flags. A failure shows in the stream's state.
  WEFT_API void write_trace(std::ostream& out) const;
  /// Writes one self-contained HTML page, likewise.
  WEFT_API void write_report(std::ostream& out) const;

 private:
  [[nodiscard]] const detail::profiling::ProfileData& data() const;

  std::shared_ptr<const detail::profiling::ProfileData> data_;  // Null when empty or moved from.
};

}  // namespace weft
