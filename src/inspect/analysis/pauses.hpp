// How much of any stretch of a thread's time was nobody's work.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

/// Where pauses overlap, the time counts for the first of these.
struct Paused {
  Nanos idle = 0;
  Nanos waiting = 0;
  Nanos preempted = 0;

  [[nodiscard]] Nanos total() const { return idle + waiting + preempted; }
};

class PauseIndex {
 public:
  PauseIndex() = default;
  explicit PauseIndex(std::span<const Pause> pauses);

  [[nodiscard]] Paused between(unsigned slot, Nanos begin, Nanos end) const;

 private:
  struct Change {
    Nanos time = 0;
    Paused before;
    Nanos Paused::* counts = nullptr;  // From then on.
  };

  static Paused until(const std::vector<Change>& changes, Nanos time);

  std::map<unsigned, std::vector<Change>> changes_;  // By slot.
};

}  // namespace weft::detail::profiling
