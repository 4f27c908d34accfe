#include "scheduler/api/lifetime.hpp"

#include <optional>
#include <utility>

#include "base/report.hpp"
#include "platform/exit.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/overflow_message.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wait/interruption.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/worker/blocking_pool.hpp"
#include "scheduler/worker/scheduler_stack.hpp"
#include "scheduler/worker/stall_watch.hpp"
#include "scheduler/worker/work_loop.hpp"
#include "scheduler/worker/workers.hpp"

namespace weft::detail {
namespace {

constinit Atomic<bool> has_scheduler{
    false};  // From the start of the constructor to the end of the destructor.
constinit Registry* the_registry = nullptr;

void advance_to(Registry& registry, Phase phase) {
  if (registry.phase < phase) registry.phase = phase;
  platform::heavy_fence();  // Pairs with the light one in is_accepted(): it sees the phase, or we see its
                            // work.
}

void require_outside_jobs(const Fiber& self, const char* call) {
  if (!is_counted(self) && self.forks == 0) return;
  abort_with(
      Misuse::wait_misuse,
      {self.current->job != nullptr ? describe(self.current->job) : "A piece of a loop or join", " calls ",
       call, ", and so would wait for itself. Wait for a Scope, a handle or a counter there."});
}

// Calls `at_rest` whenever all that is left is held.
void wait_until_quiet(Fiber& self, FunctionRef<void()> at_rest) {
  const auto current_totals = [&] {
    const EnterGuard guard(self);
    return guard ? read_totals(guard.slot().registry) : Totals();
  };
  for (Totals totals = current_totals(); !totals.is_quiet(); totals = current_totals()) {
    if (totals.under_way == 0) at_rest();
    wait(self, {.kind = WaitReason::Kind::all_jobs, .needs = Priority::background}, [&](Waiter& waiter) {
      const EnterGuard guard(self);
      if (!guard) return false;
      Registry& registry = guard.slot().registry;
      waiter.tag = totals.under_way == 0 ? static_cast<std::int64_t>(totals.progress) : -1;
      QueueLock(registry.quiet_waiters).push_back(waiter);
      platform::full_fence();  // Pairs with note_quiet().
      // The workers may be busy with something that is no job, and never look.
      const Totals later = read_totals(registry);
      const bool is_news = later.under_way == 0 && static_cast<std::int64_t>(later.progress) != waiter.tag;
      return !is_news || !QueueLock(registry.quiet_waiters).remove(waiter);
    });
  }
  report_awaited(WaitReason::Kind::all_jobs, nullptr);
}

// The child has none of the other threads, and their locks may be held for good. So it is cut off from the
// scheduler, whose memory it leaves alone.
void enter_forked_child() {
  static constinit const Atomic<bool> at_once{true};
  if (outline.slots == 0) return;
  process_flags.forked = true;
  process_flags.frozen = false;
  Thread& thread = *this_fiber().thread;
  thread.entered = false;
  thread.attached = false;
  ++thread.fiber->pins;
  if (thread.stack != nullptr) thread.stack->terms.over = &at_once;
}

}  // namespace

void start_scheduler(Config config, UpperLayers upper_layers) {
  if (process_flags.forked) abort_in_forked_child("construct a Scheduler");
  if (has_scheduler.exchange(true)) {
    abort_with(Misuse::bad_config, {"A second weft::Scheduler was constructed. A process has one at a time, ",
                                    "shared libraries included: use the first, or destroy it."});
  }
  [[maybe_unused]] static const bool is_registered =
      (platform::call_in_forked_child(enter_forked_child), true);
  platform::prepare_fences();
  calibrate_stopwatch();
  Registry& registry = *(the_registry = new Registry(std::move(config), upper_layers, run_work_loop));
  outline.workers = registry.settings.worker_count;
  outline.slots = static_cast<unsigned>(registry.all_slots.size()) - 1;
  outline.checks_access = registry.settings.check_access;
  exceptions_crash = registry.settings.crash_on_exception;
  if (!is_simulated()) {
    if (registry.settings.shuffle_seed) install_driver(&shuffler(*registry.settings.shuffle_seed));
    platform::install_overflow_reporter(describe_overflow);
  }

  // Before anyone else can come in, so that this thread is sure to get a slot.
  occupy_slot(*this_fiber().thread, registry.external_slots().front());
  reset_stall_watch(registry.settings);
  registry.blocking_pool = BlockingPool::open(registry.settings);
  set_visited_registry(&registry);
  admit_threads(registry);
  start_workers(registry);
}

void shut_down_scheduler(Shutdown how) {
  if (process_flags.forked) return;
  Fiber& self = this_fiber();
  require_outside_jobs(self, "Scheduler::shutdown");
  Registry& registry = *the_registry;
  if (how == Shutdown::cancel) process_flags.cancelling = true;
  advance_to(registry, Phase::closed);
  let_queues_run_in_waits(*self.thread);
  if (how == Shutdown::cancel) {
    timers::cut_sleeps_short();
    interrupt_cancelled_waits(self);
    registry.upper_layers.abandon_promises(true);
  }

  // What is held when nothing is under way can only be released from outside. A drain waits for that, until
  // the stall watch gives up on it.
  wait_until_quiet(self, [&] {
    if (is_cancelling_everything()) registry.upper_layers.abandon_promises(false);
  });
  advance_to(registry, Phase::drained);
  wait_until_quiet(self, [] {});
  static_cast<BlockingPool&>(*registry.blocking_pool).stop();
  stop_workers(registry);
  report_lost_failures(Occasion::shutdown);
}

void destroy_scheduler() {
  set_visited_registry(nullptr);
  static_cast<BlockingPool&>(*the_registry->blocking_pool).unlist();
  evict_threads(*the_registry);
  outline.slots = 0;
  outline.workers = 0;
  outline.checks_access = false;
  exceptions_crash = false;
  if (!is_simulated()) {
    install_driver(nullptr);
    platform::remove_overflow_reporter();
  }
  delete std::exchange(the_registry, nullptr);
  process_flags.cancelling = false;
  has_scheduler = false;
}

bool must_abandon_scheduler() {
  return is_work_abandoned() || (!platform::notices_exit && is_counted(this_fiber()));
}

}  // namespace weft::detail

void weft::wait_all() {
  using namespace detail;
  checkpoint();
  Fiber& self = this_fiber();
  if (process_flags.forked) abort_in_forked_child("wait for all jobs");
  if (!is_work_abandoned()) {
    require_outside_jobs(self, "wait_all");
    wait_until_quiet(self, [] {});
  }
  report_lost_failures(Occasion::wait_all);
}
