// The figures that the summary and the report show. Times are totals over the kept frames.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "inspect/analysis/simulation.hpp"

namespace weft::detail::profiling {

inline constexpr std::array<unsigned, 6> simulated_cores{2, 4, 8, 16, 32, 64};

struct Percentiles {
  Nanos p50 = 0;
  Nanos p90 = 0;
  Nanos p99 = 0;
  Nanos max = 0;
};

struct FrameFigures {
  Nanos work = 0;    // In jobs, on all threads.
  Nanos serial = 0;  // On the frame's thread, outside jobs and waits.
  CriticalPath path;
  std::array<Nanos, simulated_cores.size()> simulated{};
};

struct ThreadFigures {
  Nanos busy = 0;
  Nanos asleep = 0;
  std::int64_t steals = 0;
  std::int64_t parks = 0;
};

/// All units of one name and kind. A job's time leaves out its waits and the work that it ran in place; a
/// zone's is all of its spans. A plain thread's own code counts as one run in each frame.
struct NameFigures {
  NameId name = unnamed;
  Kind kind = Kind::job;
  std::int64_t count = 0;
  std::int64_t items = 0;
  Nanos total = 0;
  Percentiles time{};  // Of one run.
  Nanos waiting = 0;
  Nanos queued = 0;    // From ready to started.
  Nanos critical = 0;  // On the critical path.
};

struct WaitFigures {
  Ending reason = Ending::finished;
  NameId object = unnamed;
  std::int64_t count = 0;
  Nanos total = 0;
  NameId longest_waiter = unnamed;  // The name that waited most in all.
};

struct Advice {
  enum class Topic : std::uint8_t { long_tail, too_small, resource, lock, serial };
  Topic topic = Topic::long_tail;
  NameId subject = unnamed;  // The job to look at.
  Nanos cost = 0;            // A rough measure of the time at stake, to order the advice by.
  std::string text;
};

struct Analysis {
  explicit Analysis(const Timeline& timeline);

  StepGraph graph;
  unsigned cores = 0;  // Threads that were there to run jobs.
  Percentiles frame_time;
  Index slowest_frame = 0;
  Nanos work = 0;
  Nanos serial = 0;
  Nanos critical = 0;
  std::array<Nanos, simulated_cores.size()> simulated{};
  std::vector<FrameFigures> frames;
  std::vector<ThreadFigures> threads;  // In the order of Timeline::threads.
  std::vector<NameFigures> names;      // Most time first.
  std::vector<WaitFigures> waits;      // Most time first.
  std::vector<Advice> advice;          // Left for advise() to give.
};

}  // namespace weft::detail::profiling
