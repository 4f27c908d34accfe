// One run of a test: the real scheduler, on threads that are fibers of the calling thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "explore/step_log.hpp"
#include "explore/strategy.hpp"
#include "explore/virtual_clock.hpp"
#include "scheduler/job/thread.hpp"
#include "weft/diagnostics.hpp"
#include "weft/explore.hpp"

namespace weft::detail {

/// The scheduler sees an ordinary Thread, whose own stack is a fiber's.
struct SimulatedThread : Thread {
  enum class State { unused, runnable, parked };

  State state = State::unused;
  unsigned number = 0;  // 0 for the one that runs the test.
  Deadline wake_time = never;
  Atomic<bool> notified{false};  // As in a Parker. A real thread may set it.
  void (*entry)(void* argument) = nullptr;
  void* argument = nullptr;
};

/// Switching threads is setting `current_thread`, and resuming whichever fiber that thread was running. But
/// for execute(), the members are for the simulated thread that is running.
class Run {
 public:
  Run(const ExploreOptions& options, std::uint64_t seed, ExploredTest call, void* test);

  /// Returns when the run has ended, and has left nothing of itself in the process. Gives the finding's
  /// message, if there is one.
  std::optional<std::string> execute();

  Deadline now() const { return clock_.now(); }
  unsigned choose(unsigned options) { return strategy_.choose(options); }

  /// Lets any runnable thread go on, perhaps the caller.
  void step();
  void park(Deadline deadline);

  void start_thread(void (*entry)(void* argument), void* argument);
  void join_workers();

  StepLog& log() { return log_; }
  unsigned running_thread() const { return running_->number; }

  /// Ends the run where it stands.
  [[noreturn]] void abandon(const std::string& cause);

  /// The run that the calling thread is simulated by, if any.
  static Run* current();

 private:
  using State = SimulatedThread::State;

  [[noreturn]] static void live(void* thread);
  static void on_diagnostic(const Diagnostic& diagnostic);

  void run_test();
  void keep_first_finding(const std::string& cause);
  Deadline find_runnable();
  void switch_to(SimulatedThread& next);
  [[noreturn]] void return_to_host();
  void resolve_standstill();
  void discard_scheduler();

  const ExploreOptions& options_;
  const std::uint64_t seed_;
  const ExploredTest call_test_;
  void* const test_;

  Strategy strategy_;
  VirtualClock clock_;
  StepLog log_;
  std::uint64_t steps_ = 0;

  platform::Context host_;
  const platform::FloatModes float_modes_ = platform::FloatModes::current();
  std::vector<SimulatedThread*> threads_;
  std::vector<unsigned> runnable_;
  SimulatedThread* running_ = nullptr;
  unsigned living_workers_ = 0;

  bool abandoned_ = false;
  std::optional<std::string> finding_;
};

}  // namespace weft::detail
