#include "scheduler/worker/stall_watch.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wake/timer_summary.hpp"
#include "scheduler/wake/wake.hpp"
#include "scheduler/worker/trim.hpp"

namespace weft::detail {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::milliseconds;

// A standstill of this length is not a passing one, whatever Config::stall_timeout says.
constexpr Milliseconds time_to_exhaustion = 500ms;

/// Guarded by visit_registry().
struct WatchState {
  struct Standstill {
    std::uint64_t fingerprint = 0;
    Deadline since = never;
    bool stall_reported = false;
    bool exhaustion_reported = false;
    bool gave_up = false;
  } standstill;

  Deadline next_deadlock_search = {};
  std::uint64_t searched_waits = 0;  // A fingerprint of the old waits at the last search.
  Deadline next_look_at_coroutines = {};
  std::string reported_deadlocks;
};

/// What a look has decided. It is acted on after the visit, since that may run a user's code.
struct Findings {
  std::optional<Diagnostic> heading;
  bool gives_up_on_promises = false;
  bool searches_for_deadlocks = false;
  bool looks_at_coroutines = false;
};

constinit Relaxed<Milliseconds::rep> look_interval;
constinit Atomic<Deadline::rep> next_look{0};
constinit Atomic<std::uint64_t> long_sleeps_ended{0};

// A simulator knows for itself when nothing can move.
Deadline time_of_next_look() {
  return outline.slots != 0 && !is_simulated() ? Deadline(Deadline::duration(next_look)) : never;
}

bool is_any_thread_running() {
  for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next_made) {
    // One that has been woken only lacks a core.
    if (thread->asleep ? thread->parker.is_notified() : thread->entered || thread->pumping) return true;
  }
  return false;
}

// Changes whenever anything has happened.
std::uint64_t fingerprint_of(const Registry& registry) {
  std::uint64_t sum = read_totals(registry).progress + long_sleeps_ended;
  for (const Slot& slot : registry.slots())
    sum += slot.stats.parks + slot.stats.resumes + slot.stats.jobs_run;
  return sum;
}

Milliseconds measure_standstill(const Registry& registry, WatchState::Standstill& standstill) {
  bool is_still = false;
  if (!is_any_thread_running() && timers::summary.pending == 0)
    for_each_fiber(registry, [&](const Fiber& fiber) { is_still = is_still || fiber.is_waiting(); });
  const std::uint64_t fingerprint = fingerprint_of(registry);
  if (is_still && fingerprint == standstill.fingerprint && standstill.since != never)
    return std::chrono::floor<Milliseconds>(now() - standstill.since);
  standstill = {fingerprint, is_still ? now() : never};
  return -1ms;
}

// Following the waits stops every job for a moment. So it is done only when some have lasted for a long time,
// and not the same ones as when it was last done.
bool have_old_waits_changed(const Registry& registry, WatchState& state) {
  const Milliseconds timeout = registry.settings.stall_timeout;
  if (timeout == 0ms || now() < state.next_deadlock_search) return false;
  state.next_deadlock_search = now() + timeout / 4;
  std::uint64_t old_waits = 0;
  for_each_fiber(registry, [&](const Fiber& fiber) {
    const unsigned since = fiber.waiting_since;
    if (fiber.is_waiting() && (stall_looks - since) * Milliseconds(look_interval) > timeout)
      old_waits += reinterpret_cast<std::uintptr_t>(&fiber) * (since + 1);
  });
  return std::exchange(state.searched_waits, old_waits) != old_waits && old_waits != 0;
}

// A suspended coroutine is in no fiber's wait.
bool is_time_for_coroutines(const Registry& registry, WatchState& state) {
  const Milliseconds timeout = registry.settings.stall_timeout;
  if (timeout == 0ms || now() < state.next_look_at_coroutines) return false;
  state.next_look_at_coroutines = now() + timeout;
  return read_totals(registry).held != 0;
}

Findings judge(const Registry& registry, WatchState& state) {
  const Milliseconds still_for = measure_standstill(registry, state.standstill);
  const Milliseconds timeout = registry.settings.stall_timeout;
  const bool stalled = timeout != 0ms && still_for >= timeout;
  const FiberPool& fibers = registry.fibers;

  // Turning the report off must not keep a program from ending.
  const Milliseconds patience = timeout != 0ms ? timeout : Config().stall_timeout;
  if (registry.phase != Phase::open && still_for >= patience &&
      !std::exchange(state.standstill.gave_up, true)) {
    state.standstill.stall_reported = true;
    return {
        Diagnostic{
            Misuse::stall, false,
            "Shutdown has stood still for " + std::to_string(patience.count()) +
                " ms (Config::stall_timeout). It now cancels whatever hangs on an unset promise, and the " +
                "coroutines that await an event, a lock, a channel or a game clock.\n"},
        true};
  }
  if ((stalled || still_for >= time_to_exhaustion) && fibers.is_at_limit() && fibers.free_count() == 0 &&
      registry.has_work(all_levels)) {
    if (std::exchange(state.standstill.exhaustion_reported, true)) return {};
    return {Diagnostic{Misuse::fibers_exhausted, false,
                       "All " + std::to_string(fibers.size()) +
                           " fibers are parked, so the queued jobs cannot " +
                           "start. Raise Config::max_fibers, or have fewer jobs wait at once.\n"}};
  }
  if (still_for < 0ms)
    return {{}, false, have_old_waits_changed(registry, state), is_time_for_coroutines(registry, state)};
  if (!stalled || std::exchange(state.standstill.stall_reported, true)) return {};
  return {Diagnostic{Misuse::stall, false,
                     "Nothing has run for " + std::to_string(timeout.count()) +
                         " ms (Config::stall_timeout), and something is waiting.\n"}};
}

// Says whether the caller was the one to look.
bool look_if_due(Thread& thread) {
  Deadline::rep due = time_of_next_look().time_since_epoch().count();
  if (due == never.time_since_epoch().count() || now().time_since_epoch().count() < due ||
      !next_look.compare_exchange_strong(due,
                                         (now() + Milliseconds(look_interval)).time_since_epoch().count()))
    return false;

  auto& state = immortal<WatchState>();
  Findings findings;
  UpperLayers upper;
  visit_registry([&](Registry& registry) {
    stall_looks += 1;
    registry.fibers.retry_growth();
    findings = judge(registry, state);
    upper = registry.upper_layers;
  });

  ++thread.fiber->pins;  // A handler that waits must not make the thread help or leave.
  if (findings.searches_for_deadlocks || findings.looks_at_coroutines) {
    const std::string cycles = upper.describe_deadlocks(findings.searches_for_deadlocks);
    bool is_news = !cycles.empty() || findings.searches_for_deadlocks;
    visit_registry(
        [&](Registry&) { is_news = is_news && std::exchange(state.reported_deadlocks, cycles) != cycles; });
    if (is_news && !cycles.empty())
      findings.heading = {Misuse::stall, false, "Some jobs wait for each other, while others run on.\n"};
  }
  if (findings.heading) warn(findings.heading->kind, {findings.heading->message, upper.describe_state()});
  if (findings.gives_up_on_promises) upper.abandon_promises(true);
  --thread.fiber->pins;
  return true;
}

}  // namespace

void reset_stall_watch(const Settings& settings) {
  immortal<WatchState>() = {};
  const Milliseconds longest = time_to_exhaustion / 2;
  const Milliseconds timeout = settings.stall_timeout;
  look_interval = (timeout == 0ms ? longest : std::clamp(timeout / 8, 1ms, longest)).count();
  next_look = (now() + Milliseconds(look_interval)).time_since_epoch().count();
}

void watch_while_busy(Thread& thread) {
  look_if_due(thread);
  if (thread.is_worker || outline.workers == 0) trim_if_due(*thread.slot);
}

Doze::Doze(Thread& thread, bool watches_for_stalls) : thread_(thread), watches_(watches_for_stalls) {
  thread.asleep = true;
}

Doze::~Doze() {
  thread_.asleep = false;
  if (has_looked_) ++long_sleeps_ended;
}

bool Doze::until(Deadline deadline) {
  if (watches_) has_looked_ = look_if_due(thread_) || has_looked_;
  if (deadline != never && now() >= deadline) return false;
  thread_.park_until(watches_ ? std::min(deadline, time_of_next_look()) : deadline);
  return true;
}

}  // namespace weft::detail
