// Puts one Run after another behind the scheduler's hooks.
#include "weft/explore.hpp"

#include <string>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "explore/run.hpp"
#include "platform/overflow.hpp"
#include "platform/stack.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/overflow_message.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail {
namespace {

/// Passes the hooks's calls to the current run. Real threads may be using weft's locks meanwhile, and are
/// left to themselves.
class Explorer final : public Simulator, public Observer {
 public:
  void checkpoint(Intent intent) override {
    Run* const run = Run::current();
    if (run == nullptr) return;
    run->step();
    if (intent.action != nullptr) run->log().add(run->running_thread(), this_fiber(), intent);
  }

  unsigned choose(unsigned options) override {
    Run* const run = Run::current();
    return run != nullptr ? run->choose(options) : 0;
  }

  Deadline now() override {
    const Run* const run = Run::current();
    return run != nullptr ? run->now() : Deadline::clock::now();
  }

  void start_worker(void (*entry)(void*), void* argument) override {
    Run::current()->start_thread(entry, argument);
  }
  void join_workers() override { Run::current()->join_workers(); }
  void park(Thread&, Deadline deadline) override { Run::current()->park(deadline); }
  void unpark(Thread& thread) override { static_cast<SimulatedThread&>(thread).notified = true; }

  // A user's code is about to run, so no lock of weft's is held, and this is a place to switch as well.
  void began(Fiber& fiber, const Unit& unit) override {
    Run* const run = Run::current();
    if (run == nullptr) return;
    run->step();
    run->log().add_beginning(run->running_thread(), fiber, unit);
  }

  void ended(Fiber& fiber) override {
    if (Run* const run = Run::current()) run->log().add_end(run->running_thread(), fiber);
  }

  void waits(Fiber& fiber, const WaitReason& reason) override {
    if (Run* const run = Run::current()) run->log().add_wait(run->running_thread(), fiber, reason);
  }

  void continues(Fiber& fiber) override {
    if (Run* const run = Run::current()) run->log().add(run->running_thread(), fiber, {"goes on"});
  }

  void submitted(Fiber&, const void*) override {}
  void depends(const void*, const void*) override {}
  void released(const void*) override {}
  void wakes(Fiber&) override {}
  void stole(unsigned, unsigned) override {}
  void fell_asleep(unsigned) override {}
  void woke_up(unsigned) override {}
};

constinit Atomic<bool> is_exploring{false};

/// What all the runs of one call share.
class Exploration {
 public:
  Exploration() {
    if (outline.slots != 0 || is_exploring.exchange(true)) {
      abort_with(Misuse::bad_config,
                 {"weft::explore was called while a Scheduler is alive, or inside another ",
                  "explore. It makes its own for each run: destroy the other first."});
    }
    platform::install_overflow_reporter(describe_overflow);
    platform::recycle_stacks(true);
    outer_observer_ = hooks.observer;
    install_observer(&immortal<Explorer>());
    install_simulator(&immortal<Explorer>());
  }
  Exploration(const Exploration&) = delete;
  Exploration& operator=(const Exploration&) = delete;

  ~Exploration() {
    install_observer(outer_observer_);
    install_simulator(nullptr);
    platform::recycle_stacks(false);
    platform::remove_overflow_reporter();
    is_exploring = false;
  }

 private:
  Observer* outer_observer_ = nullptr;  // A Profiler's, perhaps.
  platform::OverflowStack overflow_stack_;
};

}  // namespace

std::optional<Finding> explore(const ExploreOptions& options, ExploredTest run, void* test) {
  constexpr unsigned max_workers = 4096;
  if (options.workers > max_workers) {
    abort_with(Misuse::bad_config, {"ExploreOptions::workers is ", std::to_string(options.workers),
                                    ". It must be at most 4096."});
  }
  const Exploration exploration;
  for (unsigned k = 0; k < options.runs; ++k) {
    const std::uint64_t seed = options.seed + k;
    if (std::optional<std::string> message = Run(options, seed, run, test).execute()) {
      return Finding{seed, std::move(*message)};
    }
  }
  return std::nullopt;
}

}  // namespace weft::detail
