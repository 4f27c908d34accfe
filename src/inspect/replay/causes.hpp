// Turns what the events say about ordering into edges.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/replay/data_order.hpp"
#include "inspect/replay/locks.hpp"
#include "inspect/replay/stacks.hpp"

namespace weft::detail::profiling {

/// Each call is for the event that the lane has in hand. `wait` is the one that ended just before, if any.
class Causes {
 public:
  explicit Causes(Recording& recording)
      : recording_(&recording),
        edges_(recording),
        locks_(recording),
        stacks_(recording, submissions_, signals_) {}

  Stacks& stacks() { return stacks_; }

  void submitted(const Lane& lane, const LogEvent& event);
  void depends(const LogEvent& event, NameId resource);
  void declares(const LogEvent& event, NameId resource);
  void launched(const LogEvent& event);
  void released(const Lane& lane, const LogEvent& event);
  /// `is_foreign`: the lane is a plain thread other than the frame's.
  void signals(const Lane& lane, const LogEvent& event, bool is_foreign);
  void awaited(const Lane& lane, const LogEvent& event, const EndedWait& wait);
  void slept(const Lane& lane, const LogEvent& event, const EndedWait& wait);
  void polled(const Lane& lane, const LogEvent& event);
  void uses_lock(const Lane& lane, const LogEvent& event, NameId name, Nanos previous_event);

  /// For a wait that no event has said more about.
  void woken(const EndedWait& wait, Point resumed);

  /// The lane's own code was blocked in the OS from `begin` to `end`. `frame_code` marks the frames.
  void unblocked(const Lane& lane, Nanos begin, Nanos end, UnitId frame_code);

 private:
  void set_promise(Word id, Point setter, Nanos setters_since);
  bool follow_work(Word id, Point waiter);

  Recording* recording_;
  Edges edges_;
  Submissions submissions_{edges_};
  Signals signals_{edges_};
  DataOrder data_order_{submissions_};
  std::unordered_map<Word, std::vector<Index>> runs_;  // The submissions of each graph's.
  Locks locks_;
  Stacks stacks_;
};

}  // namespace weft::detail::profiling
