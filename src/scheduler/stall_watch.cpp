#include "scheduler/stall_watch.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "scheduler/core.hpp"
#include "scheduler/quiescence.hpp"
#include "scheduler/timers.hpp"
#include "weft/guards.hpp"

namespace weft::detail {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::milliseconds;

// A standstill of this length is not a passing one, whatever Config::stall_timeout says.
constexpr Milliseconds time_to_exhaustion = 500ms;
// So long shutdown waits for another thread to set a promise that a parked job waits for.
constexpr Milliseconds time_to_abandon = 1s;

/// Guarded by visit_core().
struct Standstill {
  std::uint64_t fingerprint = 0;
  Deadline since = never;
  bool stall_reported = false;
  bool exhaustion_reported = false;
};
constinit Standstill standstill;

constinit Relaxed<Milliseconds::rep> look_interval;
constinit Atomic<std::uint64_t> long_sleeps_ended{0};

// A simulator knows for itself when nothing can move.
Deadline time_of_next_look() {
  return outline.slots != 0 && !is_simulated() ? now() + Milliseconds(look_interval) : never;
}

bool is_any_thread_running() {
  for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next_made) {
    if ((thread->leased || thread->pumping) && !thread->asleep) return true;
  }
  return false;
}

bool is_anything_waiting(const Core& core) {
  for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next_made) {
    if (thread->own.waiting.load() != nullptr) return true;
  }
  for (const Fiber* fiber = core.fibers.first(); fiber != nullptr; fiber = fiber->next_made) {
    if (fiber->waiting.load() != nullptr) return true;
  }
  return false;
}

// Changes whenever anything has happened.
std::uint64_t fingerprint_of(const Core& core) {
  std::uint64_t sum = read_totals(core).progress + long_sleeps_ended;
  for (const Slot& slot : core.queues.slots())
    sum += slot.stats.parks + slot.stats.resumes + slot.stats.jobs_run;
  return sum;
}

Milliseconds measure_standstill(const Core& core) {
  const std::uint64_t fingerprint = fingerprint_of(core);
  const bool is_still = !is_any_thread_running() && timers::summary.pending == 0 && is_anything_waiting(core);
  if (!is_still || fingerprint != standstill.fingerprint || standstill.since == never) {
    standstill = {fingerprint, is_still ? now() : never};
    return -1ms;
  }
  return std::chrono::floor<Milliseconds>(now() - standstill.since);
}

bool is_out_of_fibers(const Core& core) {
  return core.fibers.is_at_limit() && core.fibers.free_count() == 0 && core.queues.has({.jobs = all_bands});
}

// Gives the heading of a report, if one is due.
std::optional<Diagnostic> judge_standstill(const Core& core, Milliseconds still_for) {
  const Milliseconds timeout = core.settings.stall_timeout;
  const bool stalled = timeout != 0ms && still_for >= timeout;
  if ((stalled || still_for >= time_to_exhaustion) && is_out_of_fibers(core)) {
    if (std::exchange(standstill.exhaustion_reported, true)) return {};
    return Diagnostic{Misuse::fibers_exhausted, false,
                      "All " + std::to_string(core.fibers.size()) +
                          " fibers are parked, so the queued jobs cannot " +
                          "start. Raise Config::max_fibers, or have fewer jobs wait at once.\n"};
  }
  if (!stalled || std::exchange(standstill.stall_reported, true)) return {};
  return Diagnostic{Misuse::stall, false,
                    "Nothing has run for " + std::to_string(timeout.count()) +
                        " ms (Config::stall_timeout), and something is waiting.\n"};
}

// The hooks and the handler may run a user's code, so they are called after the visit.
void look_for_stall() {
  std::optional<Diagnostic> heading;
  Hooks hooks;
  bool gives_up = false;
  visit_core([&](const Core& core) {
    const Milliseconds still_for = measure_standstill(core);
    heading = judge_standstill(core, still_for);
    gives_up = core.phase != Phase::open && still_for >= time_to_abandon;
    hooks = core.hooks;
  });
  if (heading) warn(heading->kind, {heading->message, hooks.describe_state()});
  if (gives_up) hooks.abandon_promises(true);
}

}  // namespace

void reset_stall_watch(const Settings& settings) {
  standstill = {};
  const Milliseconds longest = time_to_exhaustion / 2;
  const Milliseconds timeout = settings.stall_timeout;
  look_interval = (timeout == 0ms ? longest : std::clamp(timeout / 8, 1ms, longest)).count();
}

Doze::Doze(Thread& thread, bool watches_for_stalls)
    : thread_(thread), next_look_(watches_for_stalls ? time_of_next_look() : never) {
  thread.asleep = true;
}

Doze::~Doze() {
  thread_.asleep = false;
  if (has_looked_) ++long_sleeps_ended;
}

bool Doze::until(Deadline deadline) {
  if (deadline != never && now() >= deadline) return false;
  if (next_look_ != never && now() >= next_look_) {
    has_looked_ = true;
    const StayOnThread stay;  // The thread counts as asleep, so a handler that waits must not make it help.
    look_for_stall();
    next_look_ = time_of_next_look();
  }
  thread_.park_until(std::min(deadline, next_look_));
  return true;
}

}  // namespace weft::detail
