#include "explore/run.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <utility>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "flow/data/deadlock.hpp"
#include "flow/data/resource_state.hpp"
#include "flow/job/promises.hpp"
#include "platform/leak_pardon.hpp"
#include "scheduler/api/lifetime.hpp"
#include "scheduler/job/fault.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wake/timers.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "weft/inspect.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t test_stack_size = 8 * 1024 * 1024;  // As a main thread's.
constexpr std::size_t worker_stack_size = 256 * 1024;     // Jobs run on the pool's fibers, not on this.

constinit Run* run_under_way = nullptr;

// Records are never freed, so all runs share them.
SimulatedThread& record_for(std::size_t number) {
  auto& records = immortal<std::deque<SimulatedThread>>();
  if (number == records.size()) add_thread(records.emplace_back());
  return records[number];
}

// Frees its stack, and leaves a record in which later schedulers see a thread that does nothing.
void wipe(SimulatedThread& thread) {
  Thread* const next_made = thread.next_made;
  std::destroy_at(&thread);
  std::construct_at(&thread)->next_made = next_made;
}

}  // namespace

Run::Run(const ExploreOptions& options, std::uint64_t seed, ExploredTest call, void* test)
    : options_(options), seed_(seed), call_test_(call), test_(test), strategy_(seed, options.workers + 1) {}

WEFT_NOINLINE Run* Run::current() {
  const Thread* const thread = current_thread;
  return thread != nullptr && thread->simulated ? run_under_way : nullptr;
}

std::optional<std::string> Run::execute() {
  platform::LeakPardon leaks;
  run_under_way = this;
  start_thread([](void* run) { static_cast<Run*>(run)->run_test(); }, this);
  running_ = threads_.front();
  Thread* const host_thread = std::exchange(current_thread, running_);
  host_.adopt_thread();
  host_.switch_to(running_->own.context);
  current_thread = host_thread;

  intercept_diagnostics(nullptr);
  for (const SimulatedThread* const thread : threads_) forget_queues(*thread);
  if (abandoned_) {
    discard_scheduler();
    leaks.grant();
  }
  for (SimulatedThread* const thread : threads_) wipe(*thread);
  host_.release_thread();
  run_under_way = nullptr;
  return std::move(finding_);
}

void Run::run_test() {
  float_modes_.apply();
  // The pools grow as they are used, and most tests need little.
  const Scheduler scheduler({.workers = options_.workers, .external_threads = 1, .fibers = 0, .counters = 0});
  intercept_diagnostics(on_diagnostic);
  if (const std::optional<std::string> cause = call_test_(test_)) keep_first_finding(*cause);
}

// What belongs to the process must lose its links into the stacks before those go.
void Run::discard_scheduler() {
  timers::forget_all();
  forget_simulated_promises();
  forget_lost_failures();
  forget_rival_waits();
  forget_all_users();
  for (SimulatedThread* const thread : threads_) thread->entered = false;
  destroy_scheduler();
}

void Run::start_thread(void (*entry)(void*), void* argument) {
  SimulatedThread& thread = record_for(threads_.size());
  thread.simulated = true;
  thread.state = State::runnable;
  thread.number = static_cast<unsigned>(threads_.size());
  thread.entry = entry;
  thread.argument = argument;
  if (!thread.own.context.create(thread.number == 0 ? test_stack_size : worker_stack_size, live, &thread)) {
    abort_with(Misuse::out_of_memory,
               {"The OS refused the stack for a simulated thread. Lower ExploreOptions::workers."});
  }
  threads_.push_back(&thread);
  living_workers_ += thread.number != 0 ? 1U : 0U;
}

void Run::live(void* thread) {
  SimulatedThread& self = *static_cast<SimulatedThread*>(thread);
  self.entry(self.argument);
  Run& run = *run_under_way;
  if (self.number == 0) run.return_to_host();
  if (--run.living_workers_ == 0) run.threads_.front()->notified = true;
  self.state = State::unused;
  for (;;) run.step();
}

void Run::join_workers() {
  while (living_workers_ != 0) park(never);
}

void Run::park(Deadline deadline) {
  SimulatedThread& self = *running_;
  self.state = State::parked;
  self.wake_time = deadline;
  step();
  self.state = State::runnable;
  self.notified = false;
}

// Gives the earliest time at which one of the others wakes.
Deadline Run::find_runnable() {
  Deadline earliest = never;
  runnable_.clear();
  for (const SimulatedThread* const thread : threads_) {
    if (thread->state == State::unused) continue;
    if (thread->state == State::runnable || thread->notified || thread->wake_time <= now()) {
      runnable_.push_back(thread->number);
    } else {
      earliest = std::min(earliest, thread->wake_time);
    }
  }
  return earliest;
}

void Run::step() {
  if (++steps_ > options_.max_steps) {
    abandon(join_text({"Livelock: the run has not ended after ", std::to_string(options_.max_steps),
                       " steps. If it is only long, raise ExploreOptions::max_steps.\n", dump_state()}));
  }
  const Deadline next_wake = find_runnable();
  if (!runnable_.empty()) {
    clock_.tick(std::min(next_wake, timers::earliest()));
  } else if (next_wake != never) {
    clock_.jump_to(next_wake);
    find_runnable();
  } else {
    resolve_standstill();
    return;
  }
  if (clock_.is_run_down()) abandon("Livelock: the run has not ended after 150 years.\n" + dump_state());
  switch_to(*threads_[strategy_.pick(runnable_, running_->number)]);
}

// On real threads, a shutdown that stands still ends the waits for promises which nobody is going to set.
void Run::resolve_standstill() {
  void (*abandon_promises)(bool) = nullptr;
  visit_registry([&](const Registry& registry) {
    if (registry.phase != Phase::open) abandon_promises = registry.upper_layers.abandon_promises;
  });
  if (abandon_promises != nullptr && running_->state == State::parked) {
    const std::uint64_t steps_before = steps_;
    running_->state = State::runnable;
    abandon_promises(true);
    const auto is_notified = [](const SimulatedThread* thread) -> bool { return thread->notified; };
    if (steps_ != steps_before || std::ranges::any_of(threads_, is_notified)) return;
  }
  abandon("Deadlock: something waits, and nothing can run.\n" + dump_state());
}

// Out of line, as is every use of `current_thread` around a switch.
WEFT_NOINLINE void Run::switch_to(SimulatedThread& next) {
  SimulatedThread& self = *std::exchange(running_, &next);
  if (&self == &next) return;
  current_thread = &next;
  self.fiber->context.switch_to(next.fiber->context);
}

void Run::return_to_host() {
  running_->fiber->context.switch_to(host_);
  std::abort();  // Nothing resumes it.
}

void Run::keep_first_finding(const std::string& cause) {
  if (finding_) return;
  const std::string steps = log_.text();
  finding_ = join_text({cause, cause.ends_with('\n') ? "" : "\n", "Replay it with {.runs = 1, .workers = ",
                        std::to_string(options_.workers), ", .seed = ", std::to_string(seed_), "}.\n",
                        steps.empty() ? "" : "The last steps:\n", steps});
}

void Run::abandon(const std::string& cause) {
  keep_first_finding(cause);
  abandoned_ = true;
  return_to_host();
}

void Run::on_diagnostic(const Diagnostic& diagnostic) {
  const char* const level = diagnostic.fatal ? "error" : "warning";
  if (Run* const run = current()) run->abandon(join_text({"weft: ", level, ": ", diagnostic.message}));
  // A real thread cannot be abandoned.
  std::fprintf(stderr, "weft: %s: %s\n", level, diagnostic.message.c_str());
}

}  // namespace weft::detail
