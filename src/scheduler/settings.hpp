#pragma once

#include "weft/scheduler.hpp"

namespace weft::detail {

/// A Config that has been checked, with the environment applied and every default worked out.
struct Settings : Config {
  explicit Settings(Config config);

  unsigned worker_count = 0;
  unsigned background_turns = 0;
  bool more_threads_than_cores = false;

  /// With no workers, background work is just the least urgent.
  bool keeps_background_apart() const { return worker_count != 0; }
};

}  // namespace weft::detail
