// Follows what is on each thread's stack and each parked fiber's, and writes the units and spans for it.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/replay/signals.hpp"
#include "inspect/replay/submissions.hpp"

namespace weft::detail::profiling {

/// A unit that has begun and not ended.
struct OpenUnit {
  UnitId unit = none;
  Index span = none;  // Its latest.
  Index submission = none;
  Word group = 0;
  bool spans_waits = false;  // A zone in a plain thread's own code.
  bool is_bound = false;
  bool is_idle = false;  // An IdleZone, or a zone in one.
};

/// A wait that has just ended.
struct EndedWait {
  Point begin;
  Ending reason = Ending::finished;
  Point waker = {};
};

/// One log's thread, at the time of the event in hand.
struct Lane {
  unsigned slot = 0;
  Nanos time = 0;
  std::vector<OpenUnit> stack;  // Of the fiber that it runs.
  OpenUnit own;                 // A plain thread's own code.
  bool own_is_running = false;
  Point just_ended;  // If it has not turned to anything else since.

  [[nodiscard]] bool is_idle() const { return !stack.empty() && stack.back().is_idle; }
};

class Stacks {
 public:
  Stacks(Recording& recording, Submissions& submissions, Signals& signals)
      : recording_(&recording), submissions_(&submissions), signals_(&signals) {}

  /// In the job, piece or plain thread whose code is running. Empty if that is not known.
  [[nodiscard]] Point here(const Lane& lane) const;
  [[nodiscard]] const Span& latest_span(UnitId unit) const {
    return recording_->spans[runs_[unit].latest_span];
  }

  /// The lane's plain thread has been in its own code, or in work nested there, from `since`.
  void start_own_code(Lane& lane, Nanos since, NameId name);
  /// Its slot has gone to another thread, or it has taken another slot.
  void end_own_code(Lane& lane, Nanos time);
  /// Takes up a job that began before the recording.
  void adopt_job(Lane& lane, NameId name);

  /// For a coroutine that resumes, gives its wait.
  EndedWait begin(Lane& lane, Word id, Word group, Unit unit, bool on_plain_stack);
  /// What has just begun came from a ThreadQueue.
  void bind(Lane& lane) {
    recording_->spans[lane.stack.back().span].bound = lane.stack.back().is_bound = true;
  }
  void end(Lane& lane, Word more_items);
  /// If the running coroutine's span ends next, this is why. `finished` takes that back.
  void suspend(const Lane& lane, Ending reason, NameId object = unnamed);

  void wait(Lane& lane, Word fiber, Ending reason, NameId object, bool on_plain_stack);
  void wake(const Lane& lane, Word fiber);
  EndedWait go_on(Lane& lane, Word fiber);

 private:
  struct Parked {
    std::vector<OpenUnit> stack;
    EndedWait wait;
    bool stopped_own_code = false;
  };

  struct Run {
    Index latest_span = none;
    Index submission = none;
    Ending suspension = Ending::finished;
    NameId object = unnamed;
  };

  [[nodiscard]] const OpenUnit* innermost_work(const Lane& lane) const;
  OpenUnit begin_part(Word group, Unit unit);
  OpenUnit begin_job(const Lane& lane, Word id, Unit unit, EndedWait& wait);
  EndedWait resume(UnitId coroutine, Nanos time, Ending otherwise);
  UnitId add_unit(Unit unit, Point origin = {});
  Index open_span(UnitId unit, unsigned slot, Nanos time);
  void close_span(Index span, Nanos time, Ending ending, NameId object = unnamed);

  Recording* recording_;
  Submissions* submissions_;
  Signals* signals_;
  std::unordered_map<Word, std::vector<Parked>> parked_;  // By fiber. A thread's own may wait within a wait.
  std::vector<Run> runs_;                                 // By unit.
};

}  // namespace weft::detail::profiling
