// What a wait for a scope, loop, counter or event follows: all that has signalled the object since its last
// use.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/edges.hpp"

namespace weft::detail::profiling {

class Signals {
 public:
  explicit Signals(Edges& edges) : edges_(&edges) {}

  void add(Word object, Point signal);
  /// For an event, where one is enough.
  void replace(Word object, Point signal) { objects_[object] = {{signal}}; }

  /// For the one wait of a scope or loop. Says whether there were any.
  bool hand_to(Word object, Point waiter);
  /// For any number of waits. Empty if there are none.
  Point share(Word object);

  /// When the object was last signalled.
  [[nodiscard]] Nanos latest(Word object) const;

  /// For wait_all, which follows every job.
  void add_job(Point end) { jobs_.push_back(end); }
  void hand_jobs_to(Point waiter);

 private:
  struct Object {
    std::vector<Point> signals;
    bool is_awaited = false;  // So the next signal belongs to a new use.
  };

  Edges* edges_;
  std::unordered_map<Word, Object> objects_;
  std::vector<Point> jobs_;
};

}  // namespace weft::detail::profiling
