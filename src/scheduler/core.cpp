#include "scheduler/core.hpp"

#include <memory>
#include <new>
#include <utility>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/overflow_message.hpp"
#include "scheduler/quiescence.hpp"
#include "scheduler/seam.hpp"
#include "scheduler/stall_watch.hpp"
#include "scheduler/timers.hpp"
#include "scheduler/workers.hpp"
#include "weft/jobs.hpp"

namespace weft::detail {
namespace {

struct Singleton {
  Atomic<bool> taken{false};  // From the start of the constructor to the end of the destructor.
  std::mutex visits;
  Core* core = nullptr;
};

unsigned slot_total(const Settings& settings) {
  return 1 + settings.worker_count + settings.external_threads;
}

// About a megabyte. A simulation makes a scheduler for each run, and gains nothing from them.
std::size_t bundle_count() { return is_simulated() ? 0 : 1024; }

template <class T>
std::span<T> allocate_array(Heap& heap, std::size_t size) {
  return {static_cast<T*>(heap.allocate_lasting(size * sizeof(T), alignof(T))), size};
}

std::span<Slot> make_slots(Core& core, Heap& heap, unsigned count) {
  const std::span<Slot> slots = allocate_array<Slot>(heap, count);
  for (unsigned position = 0; position < count; ++position)
    ::new (&slots[position]) Slot(core, heap, core.bundles, position);
  return slots;
}

std::span<Atomic<std::uint64_t>> make_bits(Heap& heap, unsigned count) {
  const auto words = allocate_array<Atomic<std::uint64_t>>(heap, count / IdleThreads::word_bits + 1);
  std::uninitialized_value_construct(words.begin(), words.end());
  return words;
}

void set_visited_core(Core* core) {
  auto& singleton = immortal<Singleton>();
  const std::lock_guard lock(singleton.visits);
  singleton.core = core;
}

void advance_to(Core& core, Phase phase) {
  if (core.phase < phase) core.phase = phase;
  platform::heavy_fence();  // Pairs with the light one in is_accepted(): it sees the phase, or we see its
                            // work.
}

}  // namespace

Core::Core(Config config, Hooks upper_layers)
    : settings(std::move(config)),
      hooks(upper_layers),
      memory{Heap::open(settings.memory, slot_total(settings))},
      bundles(allocate_array<Bundle>(memory.heap, bundle_count())),
      queues(make_slots(*this, memory.heap, slot_total(settings)), 1 + settings.worker_count),
      idle(make_bits(memory.heap, slot_total(settings))),
      fibers(settings, memory.heap, queues),
      background_turns(settings.background_turns) {
  memory.heap.reserve(SizeClass(sizeof(jobs::Counter), alignof(jobs::Counter)), settings.counters);
}

Core::~Core() {
  for (const Slot& slot : queues.all_slots()) memory.heap.retire(slot.cache);
}

void visit_core(FunctionRef<void(Core&)> visitor) {
  auto& singleton = immortal<Singleton>();
  const std::lock_guard lock(singleton.visits);
  if (singleton.core != nullptr) visitor(*singleton.core);
}

void start_scheduler(Config config, Hooks hooks) {
  if (immortal<Singleton>().taken.exchange(true)) {
    abort_with(Misuse::bad_config, {"A second weft::Scheduler was constructed. A process has one at a time, ",
                                    "shared libraries included: use the first, or destroy it."});
  }
  platform::prepare_fences();
  calibrate_stopwatch();
  Core& core = *new Core(std::move(config), hooks);
  outline.workers = core.settings.worker_count;
  outline.slots = slot_total(core.settings) - 1;
  outline.checks_access = core.settings.check_access;
  if (!is_simulated()) {
    if (core.settings.shuffle_seed) install_driver(&shuffler(*core.settings.shuffle_seed));
    platform::install_overflow_reporter(describe_overflow);
  }

  // Before anyone else can come in, so that this thread is sure to get a slot.
  Slot& first = core.external_slots().front();
  core.queues.start_using(first);
  occupy_slot(*this_fiber().thread, first);

  reset_stall_watch(core.settings);
  set_visited_core(&core);
  admit_threads(core);
  start_workers(core);
}

void shut_down_scheduler(Shutdown how) {
  Fiber& fiber = this_fiber();
  require_outside_jobs(fiber, "Scheduler::shutdown");
  Core& core = *immortal<Singleton>().core;
  if (how == Shutdown::cancel) alerts.set(Alert::cancelling, true);
  advance_to(core, Phase::closed);
  if (how == Shutdown::cancel) {
    timers::cut_sleeps_short();
    core.hooks.abandon_promises(true);
  }

  // Whatever is still held once nothing is under way can only be released from outside.
  wait_until_quiet(fiber, [&](bool any_held) {
    core.hooks.abandon_promises(false);
    return !any_held;
  });
  advance_to(core, Phase::drained);
  wait_until_quiet(fiber, [](bool any_held) { return !any_held; });
  stop_workers(core);
  report_lost_failures(Occasion::shutdown);
}

void destroy_scheduler() {
  auto& singleton = immortal<Singleton>();
  Core* const core = singleton.core;
  set_visited_core(nullptr);
  evict_threads(*core);
  outline.slots = 0;
  outline.workers = 0;
  outline.checks_access = false;
  if (!is_simulated()) {
    install_driver(nullptr);
    platform::remove_overflow_reporter();
  }
  delete core;
  alerts.set(Alert::cancelling, false);
  singleton.taken = false;
}

}  // namespace weft::detail
