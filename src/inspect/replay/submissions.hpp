// What a replay knows about work that has been handed over: who did that, what it must follow, and its end.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/edges.hpp"

namespace weft::detail::profiling {

/// A job, node, loop, join or promise. Or just a stand-in for its dependencies.
struct Submission {
  struct Dependency {
    Index earlier = none;
    Conflict conflict = {};
  };

  Point origin;  // Where it was submitted.
  Nanos ready = unknown_time;
  UnitId unit = none;       // Its latest run.
  Point end = {};           // Empty until it has finished.
  UnitId poller = none;     // Who has seen it finished without having to wait for it.
  Index run = none;         // Of a node: the graph's run.
  bool is_last = true;      // No other node of its run has followed it.
  Point start = {};         // Just after it first began.
  Index overlapped = none;  // Of a graph's run: the one before, if it need only follow the start of that.
  std::vector<Index> nodes = {};              // Of a graph's run, until its end is asked for.
  std::vector<Dependency> dependencies = {};  // That its next start has to follow.
};

/// An id is an address, and so is used again. It stands for the latest submission that had it.
class Submissions {
 public:
  explicit Submissions(Edges& edges) : edges_(&edges) {}

  Submission& operator[](Index index) { return all_[index]; }

  Index add(Word id, Point origin);
  /// One with no id, which ends at `end`, or else once its dependencies have.
  Index add_stand_in(Point end = {});
  /// `none` if it came before the recording.
  [[nodiscard]] Index find(Word id) const;

  void add_dependency(Index earlier, Index later, Conflict conflict = {});
  void add_node(Index run, Index node);
  /// The work starts or resumes, so all that it depends on has finished. Gives the time of the last.
  Nanos start(Index index, Point start);

  /// What waiters and dependents follow. Empty if that is not known.
  Point end_of(Index index);

 private:
  void settle(Index index);

  Edges* edges_;
  std::vector<Submission> all_;
  std::unordered_map<Word, Index> latest_;
};

}  // namespace weft::detail::profiling
