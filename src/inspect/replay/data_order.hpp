// The order that declared data implies. A resource forgets the jobs that have finished, so the scheduler sees
// only a part of that order. This goes through the declarations again, and forgets nothing.
#pragma once

#include <unordered_map>

#include "flow/data/conflict_tracker.hpp"
#include "inspect/replay/submissions.hpp"

namespace weft::detail::profiling {

class DataOrder {
 public:
  explicit DataOrder(Submissions& submissions) : submissions_(&submissions) {}

  /// In the order in which they were made.
  void declare(Index submission, Word resource, Interval interval, Conflict use);

 private:
  struct User {
    explicit operator bool() const { return submission != none; }
    const User* operator->() const { return this; }
    static bool is_over() { return false; }

    Index submission = none;
  };
  struct Follower;

  Submissions* submissions_;
  std::unordered_map<Word, ConflictTracker<User>> resources_;
};

}  // namespace weft::detail::profiling
