// Follows what is on each thread's stack and each parked fiber's, and writes the units and spans for it.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/recording.hpp"
#include "inspect/replay/submissions.hpp"

namespace weft::detail::profiling {

/// A unit that has begun and not ended.
struct OpenUnit {
  UnitId unit = none;
  Index span = none;  // Its latest.
  Index submission = none;
  bool spans_waits = false;  // A zone in a plain thread's own code.
};

/// One log's thread, at the time of the event in hand.
struct Lane {
  unsigned slot = 0;
  Nanos time = 0;
  std::vector<OpenUnit> stack;  // Of the fiber that it runs.
  OpenUnit own;                 // A plain thread's own code.
  bool own_is_running = false;
  UnitId just_ended = none;  // If it has not turned to anything else since.
};

class Stacks {
 public:
  Stacks(Recording& recording, Submissions& submissions)
      : recording_(&recording), submissions_(&submissions) {}

  /// The job, piece or plain thread whose code is running, if that is known.
  [[nodiscard]] UnitId running(const Lane& lane) const;

  /// The lane's plain thread has been in its own code, or in work nested there, from `since`.
  void start_own_code(Lane& lane, Nanos since);
  /// Its slot has gone to another thread, or it has taken another slot.
  void end_own_code(Lane& lane, Nanos time);

  void begin(Lane& lane, Word id, Unit unit, bool on_plain_stack);
  void end(Lane& lane, Word more_items);

  void wait(Lane& lane, Word fiber, Ending reason, NameId object, bool on_plain_stack);
  void wake(const Lane& lane, Word fiber);
  void go_on(Lane& lane, Word fiber);

 private:
  struct Parked {
    std::vector<OpenUnit> stack;
    UnitId waiter = none;
    Ending reason = Ending::finished;
    bool stopped_own_code = false;
  };

  OpenUnit begin_work(const Lane& lane, Word id, Unit unit);
  OpenUnit resume_coroutine(Index submission, Unit unit);
  UnitId add_unit(const Unit& unit);
  Index open_span(UnitId unit, unsigned slot, Nanos time);
  void close_span(Index span, Nanos time, Ending ending, NameId object = unnamed);
  void note_end_of_piece(const Lane& lane, const OpenUnit& piece);

  Recording* recording_;
  Submissions* submissions_;
  std::unordered_map<Word, std::vector<Parked>> parked_;  // By fiber. A thread's own may wait within a wait.
  std::vector<Index> latest_span_;                        // By unit.
};

}  // namespace weft::detail::profiling
