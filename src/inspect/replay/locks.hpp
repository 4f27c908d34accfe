// Lists a recording's locks and their uses. Who got a lock first is chance, so they make no edges.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/edges.hpp"

namespace weft::detail::profiling {

class Locks {
 public:
  explicit Locks(Recording& recording) : recording_(&recording) {}

  /// For an `acquired` or a `releases`. `previous_event` is the time of its thread's.
  void use(const LogEvent& event, NameId name, Point user, Nanos previous_event);

 private:
  struct State {
    Index lock = none;
    std::int64_t taken = 0;  // Since the beginning, less what has been given.
    Nanos last_use = unknown_time;
    bool is_known = false;  // How many permits it began with.
  };

  State& state_for(const LogEvent& event, NameId name);

  Recording* recording_;
  std::unordered_map<Word, State> states_;
};

}  // namespace weft::detail::profiling
