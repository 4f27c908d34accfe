// One recording, from its start to its end. All that are under way share the threads' logs.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>

#include "inspect/replay/hitches.hpp"
#include "inspect/replay/replay.hpp"
#include "weft/profiler.hpp"

namespace weft::detail::profiling {

/// Both clocks, read together. Two of these give the rate of the ticks.
struct Moment {
  static Moment present();

  Ticks ticks = 0;
  std::chrono::steady_clock::time_point time;
};

class Session {
 public:
  /// Whose calls of mark_frame() end its frames.
  enum class Marks { own, everyones };

  Session(const ProfilerOptions& options, Marks marks, Hitches* hitches = nullptr);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void mark_frame();

  /// What has been recorded so far.
  [[nodiscard]] Recording read() const;

  /// Keeps the hitch whose later frames it is still waiting for, if there is one.
  void keep_last_hitch();

  /// Tells every session of a new scheduler's workers, so that they list the idle ones too.
  static void note_scheduler();

 private:
  static void apply_to_scheduler();
  void add_mark(Ticks time, const EventLog* marker);
  void look_for_hitch(std::unique_lock<std::mutex>& lock);
  void keep_hitch(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] std::int64_t frames() const { return dropped_marks_ + std::ssize(marks_); }
  [[nodiscard]] Tape copy_from(std::int64_t frame, std::unique_lock<std::mutex>& lock) const;

  const std::size_t max_blocks_;
  const Marks whose_marks_;
  const ProfilerOptions options_;
  Hitches* const hitches_;
  Moment start_;
  std::uint64_t events_before_ = 0;

  // The lock on the list of sessions guards these.
  std::deque<Ticks> marks_;
  std::int64_t dropped_marks_ = 0;
  const EventLog* frame_log_ = nullptr;
  unsigned workers_ = 0;
  std::int64_t hitch_frame_ = -1;  // The first that is over budget and has not been kept yet.
  Nanos hitch_length_ = 0;         // The longest since.
};

}  // namespace weft::detail::profiling
