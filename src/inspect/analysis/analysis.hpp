// The figures that the summary and the report show. Times are totals over the kept frames.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "inspect/analysis/critical_path.hpp"

namespace weft::detail::profiling {

inline constexpr auto simulated_cores = Profile::simulated_cores;

/// By nearest rank, so each percentile is a time that really occurred.
constexpr std::size_t rank_of(std::size_t percent, std::size_t count) {
  return (((count * percent) + 99) / 100) - 1;
}

struct Percentiles {
  Nanos p50 = 0;
  Nanos p90 = 0;
  Nanos p99 = 0;
  Nanos max = 0;
};

/// One name's part in one frame.
struct NameShare {
  Index name = none;  // Into Analysis::names.
  Nanos time = 0;
  Nanos critical = 0;
};

struct FrameFigures {
  Nanos work = 0;       // In jobs other than blocking calls, on all threads.
  Nanos serial = 0;     // On the frame's thread, outside jobs and waits.
  Nanos idle = 0;       // In that thread's idle zones.
  Nanos preempted = 0;  // In steps, on all threads.
  CriticalPath path;
  Nanos undisturbed = 0;  // Simulated, with a core for each of the recording's threads.
  std::array<Nanos, simulated_cores.size()> simulated{};
  std::vector<NameShare> shares = {};
  std::vector<Nanos> busy = {};  // By thread.
};

struct ThreadFigures {
  Nanos busy = 0;
  Nanos preempted = 0;
  Nanos asleep = 0;
  std::int64_t steals = 0;
  std::int64_t parks = 0;
};

/// All units of one name and kind. A job's time leaves out its waits, its pauses and the work that it ran in
/// place; a zone's is all of its spans, but for preemption. A plain thread's own code counts as one run in
/// each frame.
struct NameFigures {
  NameId name = unnamed;
  Kind kind = Kind::job;
  std::int64_t count = 0;
  std::int64_t items = 0;
  Nanos total = 0;
  Percentiles time{};  // Of one run.
  Nanos waiting = 0;
  Nanos queued = 0;      // From ready to started.
  Nanos critical = 0;    // On the critical path.
  Index longest = none;  // The first span of the longest run,
  Index longest_frame = 0;
  Index median = none;  // and of the median one.
};

struct WaitFigures {
  Ending reason = Ending::finished;
  NameId object = unnamed;
  std::int64_t count = 0;
  Nanos total = 0;
  NameId longest_waiter = unnamed;  // The name that waited most in all.
  Index longest = none;             // The span after which it waited longest.
};

struct Advice {
  enum class Topic : std::uint8_t { long_tail, too_small, resource, lock, serial, preemption };
  Topic topic = Topic::long_tail;
  NameId subject = unnamed;  // The job to look at.
  Nanos cost = 0;            // A rough measure of the time at stake, to order the advice by.
  std::string text;
  Index span = none;  // The run to look at.
};

struct Analysis {
  Analysis(const Timeline& timeline, StepGraph steps);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  StepGraph graph;
  Schedule undisturbed;  // On `cores` cores, with nothing else to do. Advice goes by this.
  unsigned cores = 0;    // Threads that were there to run jobs.
  Percentiles frame_time;
  Index slowest_frame = 0;
  Nanos work = 0;
  Nanos serial = 0;
  Nanos idle = 0;
  Nanos preempted = 0;
  Nanos critical = 0;
  std::array<Nanos, simulated_cores.size()> simulated{};
  Nanos undisturbed_time = 0;  // With the idle time.
  std::vector<FrameFigures> frames;
  std::vector<ThreadFigures> threads;  // In the order of Timeline::threads.
  std::vector<NameFigures> names;      // Most time first.
  std::vector<Nanos> own_time;         // By unit: the time of its run, as `names` counts it.
  std::vector<WaitFigures> waits;      // Most time first.
  std::vector<Advice> advice;          // Left for advise() to give.
};

/// The constructor's last step: fills in `names`, and each frame's `shares`.
void measure_names(const Timeline& timeline, Analysis& analysis);

}  // namespace weft::detail::profiling
