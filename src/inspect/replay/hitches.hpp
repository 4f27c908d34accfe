// The slowest frames of a recording, copied out of the logs before those are overwritten.
#pragma once

#include <mutex>
#include <vector>

#include "inspect/replay/replay.hpp"

namespace weft::detail::profiling {

/// Any thread may use it.
class Hitches {
 public:
  explicit Hitches(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] bool has_room_for(Nanos length) const;
  /// Over the limit, the shortest goes.
  void add(Nanos length, Tape tape);
  /// Oldest first.
  std::vector<Tape> take();

 private:
  const std::size_t limit_;
  mutable std::mutex mutex_;
  std::vector<Nanos> lengths_;
  std::vector<Tape> tapes_;
};

}  // namespace weft::detail::profiling
