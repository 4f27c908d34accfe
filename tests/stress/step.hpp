// A random program is a tree of steps. Each uses one feature, runs further steps inside that feature's jobs,
// and checks the result that it knows the feature must give.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <weft/weft.hpp>

#include "stress/failure.hpp"
#include "stress/random.hpp"

namespace weft::stress {

/// Counts without ordering anything, so that it hides no race from ThreadSanitizer.
class Tally {
 public:
  std::int64_t add(std::int64_t amount = 1) {
    return count_.fetch_add(amount, std::memory_order_relaxed) + amount;
  }
  std::int64_t value() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> count_ = 0;
};

/// What the steps of one program share. It outlives the scheduler.
struct World {
  bool has_few_fibers = false;  // So jobs may wait only for their own children.
  bool has_slots_for_all = true;
  unsigned max_background = 1;
  std::atomic<bool> is_shutting_down = false;  // From then on, any job may be refused or cancelled.

  Mutex mutex{"counter"};
  std::int64_t under_mutex = 0;
  Tally mutex_entries;

  SharedMutex shared_mutex{"pair"};
  std::int64_t left = 0, right = 0;
  Tally writer_entries;

  static constexpr std::ptrdiff_t permits = 2;
  Semaphore semaphore{permits, "permits"};
  Tally permit_holders;

  Tally background_running;
  Tally detached_submitted, detached_run;
};

/// A subtree, which its seed decides.
struct Step {
  World* world;
  Random random;
  unsigned budget;  // About how many steps it may have.

  /// The next of `siblings` subtrees.
  Step child(std::size_t siblings);

  /// Picks a feature, and uses it.
  void run() const;

  std::optional<Priority> priority();
  std::chrono::microseconds short_time() { return std::chrono::microseconds(random.below(150)); }

  /// Says whether the two are equal, and fails if they are not and shutdown is no excuse.
  bool expect(Outcome outcome, Outcome expected = Outcome::done) const;
};

/// Watches one job. Its fields are plain, so reading them also tests that the wait publishes the job's
/// writes.
class Probe {
 public:
  /// A move-only callable that runs `step` and then `extra`.
  auto job(Step step, std::function<void()> extra = {}) {
    return [capture = std::unique_ptr<Probe, Release>(this), step, extra = std::move(extra)] {
      capture->enter();
      step.run();
      if (extra) extra();
    };
  }

  /// For a job that weft says has finished. Says whether it ran.
  bool check_finished() const;

  /// The same, and checks that it ran if the outcome is `done`.
  void check_finished(Outcome outcome) const;

 private:
  struct Release {
    void operator()(Probe* probe) const { ++probe->releases_; }
  };

  void enter();

  int runs_ = 0;
  int releases_ = 0;
};

/// Fails the calling job, by throwing if asked and able.
void fail_this_job(bool by_throwing);

/// What `wait` returns, or `failed` if it rethrows what fail_this_job() threw.
Outcome outcome_of(const std::function<Outcome()>& wait);
Outcome outcome_of(const JobHandle& job);

/// A raw job that calls `body`, which must outlive it.
jobs::Job raw_job(std::function<void()>& body);

}  // namespace weft::stress
