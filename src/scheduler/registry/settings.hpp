#pragma once

#include <string>

#include "weft/scheduler.hpp"

namespace weft::detail {

/// A Config that has been checked, with the environment applied and every default worked out.
struct Settings : Config {
  explicit Settings(Config config);

  /// What the constructor would abort with; empty if nothing.
  static std::string problem_with(Config config);

  unsigned worker_count = 0;
  unsigned background_permits = 0;
  unsigned concurrency = 1;  // How many of the workers and one caller can run at the same time.

  unsigned threads_without_a_core() const { return worker_count + 1 - concurrency; }

 private:
  Settings() = default;
  std::string resolve();
};

}  // namespace weft::detail
