// The last steps of a run, for a reader.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/fiber.hpp"

namespace weft::detail {

/// Most runs pass, so steps become text only on demand. Names are copied: a graph node's ends with its graph.
class StepLog {
 public:
  /// `thread` is 0 for the test's own, and one more than its slot for a worker.
  void add(unsigned thread, const Fiber& fiber, Intent intent);
  void add_beginning(unsigned thread, const Fiber& fiber, const Unit& unit);
  void add_end(unsigned thread, const Fiber& fiber);
  void add_wait(unsigned thread, const Fiber& fiber, const WaitReason& reason);

  /// One line for each step, oldest first.
  std::string text() const;

 private:
  static constexpr std::size_t capacity = 40;
  using Name = std::array<char, 64>;

  struct Entry {
    unsigned thread = 0;
    unsigned job_number = 0;  // 0 outside any job.
    Name job{};
    const char* action = nullptr;
    std::optional<WaitReason::Kind> wait;
    Name object{};
  };

  struct KnownJob {
    unsigned number = 0;      // In the order of starting, to tell it from others of its name.
    unsigned open_units = 0;  // Itself, and its pieces, arms and zones.
  };

  Entry& append(unsigned thread, const Fiber& fiber, Intent intent);
  static std::string line_for(const Entry& entry);

  std::array<Entry, capacity> entries_;
  std::size_t count_ = 0;
  std::unordered_map<const Job*, KnownJob> jobs_;
  unsigned jobs_begun_ = 0;
};

}  // namespace weft::detail
