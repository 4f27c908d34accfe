// What the tests of explore share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "support/fixture.hpp"

namespace weft::test {

using Program = std::function<bool()>;

/// `runs`, or fewer where a run is slow. Making a fiber costs ThreadSanitizer about a millisecond.
constexpr unsigned affordable(unsigned runs) { return sanitized || emulated ? runs / 100 : runs; }

inline testing::AssertionResult holds(const ExploreOptions& options, const Program& program) {
  const std::optional<Finding> finding = explore(options, program);
  return finding ? testing::AssertionFailure() << finding->message : testing::AssertionSuccess();
}

/// Expects no finding, with no worker, one and several.
inline void expect_always(const Program& program, unsigned runs = 1000) {
  for (const unsigned workers : {0U, 1U, 3U}) {
    EXPECT_TRUE(holds({.runs = affordable(runs), .workers = workers}, program));
  }
}

/// Expects a finding that mentions the words, and whose seed gives the very same finding again.
inline void expect_finding(Words words, const Program& program, ExploreOptions options = {}) {
  const std::optional<Finding> finding = explore(options, program);
  ASSERT_TRUE(finding);
  EXPECT_TRUE(mentions(finding->message, words));
  testing::Test::RecordProperty("seed", std::to_string(finding->seed));

  options.runs = 1;
  options.seed = finding->seed;
  const std::optional<Finding> replay = explore(options, program);
  ASSERT_TRUE(replay);
  EXPECT_EQ(replay->seed, finding->seed);
  EXPECT_EQ(replay->message, finding->message);
}

/// Runs each callable as a job of its own, and waits for them all.
template <class... Jobs>
void together(const Jobs&... jobs) {
  Scope scope;
  (scope.spawn(Action(jobs)), ...);
  scope.wait();
}

/// Expects `program(true)`, which has the bug, to be found out, and its corrected twin to pass.
inline void expect_planted(Words words, const std::function<bool(bool bug)>& program) {
  constexpr unsigned max_steps = 50'000;  // These programs are short, and a livelock uses every step.
  expect_finding(words, [&] { return program(true); }, {.max_steps = max_steps});
  EXPECT_TRUE(holds({.runs = affordable(10'000), .max_steps = max_steps}, [&] { return program(false); }));
}

/// A value whose every load and store is under a lock, and so is a place to switch.
class Cell {
 public:
  int load() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }
  void store(int value) {
    const std::lock_guard lock(mutex_);
    value_ = value;
  }

 private:
  mutable Mutex mutex_{"cell"};
  int value_ = 0;
};

}  // namespace weft::test
