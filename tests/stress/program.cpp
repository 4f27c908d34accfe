#include "stress/program.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

#include "stress/features.hpp"
#include "stress/memory.hpp"

namespace weft::stress {
namespace {

unsigned pick_workers(Random& random) {
  if (random.one_in(40)) return random.one_in(4) ? 128 : random.between(9, 128);
  return random.pick(std::array{0U, 0U, 1U, 1U, 2U, 2U, 3U, 4U, 8U});
}

/// Also tells `world` what the steps may count on. `threads` is the most that use weft at once.
Config pick_config(Random& random, World& world, unsigned threads, std::optional<unsigned> fixed_workers) {
  Config config;
  const unsigned workers = fixed_workers.value_or(pick_workers(random));
  config.workers = workers;
  world.has_slots_for_all = workers == 0 || !random.one_in(4);
  config.external_threads = world.has_slots_for_all ? threads : 1;
  world.has_few_fibers = random.one_in(8);
  if (world.has_few_fibers) config.max_fibers = random.between(1, 8);
  config.fibers = random.below(std::min(config.max_fibers, 16U) + 1);
  config.counters = random.below(8);
  config.max_background = world.max_background = random.between(1, std::clamp(workers, 1U, 3U));
  if (random.one_in(2)) config.spin = std::chrono::microseconds(random.pick(std::array{0, 0, 1, 30}));
  if (random.one_in(3)) config.shuffle_seed = random.next();
  config.check_access = !random.one_in(4);
  config.stall_timeout = std::chrono::seconds(20);
  return config;
}

void run_on_own_stack(Step step) {
  std::optional<ExternalThread> registered;
  if (step.random.one_in(3)) registered.emplace();
  if (!step.world->has_few_fibers && step.random.one_in(4)) {
    use_thread_queue(step);
  } else {
    step.run();
  }
  if (step.random.one_in(8)) wait_all();
}

// A few threads, one after another.
void come_and_go(Step step) {
  const unsigned count = step.random.between(1, 3);
  for (unsigned i = 0; i < count; ++i) std::thread(run_on_own_stack, step.child(count)).join();
}

void check_after_shutdown(World& world) {
  check(world.under_mutex == world.mutex_entries.value(), "an update under a Mutex was lost");
  check(world.right == world.writer_entries.value(), "an update under a SharedMutex was lost");
  check(world.is_shutting_down || world.detached_run.value() == world.detached_submitted.value(),
        "a detached job was lost or repeated");
  for (std::ptrdiff_t i = 0; i < World::permits; ++i)
    check(world.semaphore.try_acquire(), "a permit was lost");
  check(!world.semaphore.try_acquire(), "a permit was made up");

  const LiveStats stats = live_stats();
  check(stats.parked_fibers == 0 && stats.ready_fibers == 0, "a fiber was left behind");
  check(stats.counters_in_use == 0, "a counter was left behind");
}

std::uint64_t live_and_shut_down(Random& random, World& world, std::optional<unsigned> workers,
                                 CountingMemory* memory) {
  std::vector<std::thread> outsiders(random.below(4));
  Config config = pick_config(random, world, static_cast<unsigned>(outsiders.size()) + 1, workers);
  config.memory = memory;
  Tally started, stopped;
  config.on_worker_start = [&](unsigned) { started.add(); };
  config.on_worker_stop = [&](unsigned) { stopped.add(); };
  Scheduler scheduler(std::move(config));

  Step root{&world, Random(random.next()), random.pick(std::array{16U, 200U, 200U, 2000U})};
  for (std::thread& outsider : outsiders) outsider = std::thread(come_and_go, root.child(1));
  std::optional<Profiler> profiler;
  if (random.one_in(16)) profiler.emplace(ProfilerOptions{.bytes_per_thread = 1});
  if (!random.one_in(4)) run_on_own_stack(root.child(1));
  if (profiler && random.one_in(2)) {
    profiler->mark_frame();
    check(!profiler->stop().summary().empty(), "a profile has no summary");
  }

  if (random.one_in(3)) {
    if (!world.has_few_fibers) detach_jobs(root);
    std::this_thread::sleep_for(root.short_time() * random.below(20));
    world.is_shutting_down = true;
    scheduler.shutdown(random.one_in(2) ? Shutdown::cancel : Shutdown::drain);
  }
  for (std::thread& outsider : outsiders) outsider.join();
  scheduler.shutdown(Shutdown::drain);
  check(started.value() == worker_count() && stopped.value() == worker_count(), "a worker missed a hook");
  check_after_shutdown(world);
  return live_stats().jobs_run;
}

}  // namespace

bool is_starved(std::uint64_t seed) { return WEFT_EXCEPTIONS && Random(~seed).one_in(50); }

std::uint64_t run_program(std::uint64_t seed, std::optional<unsigned> workers) {
  Random random(seed);
  CountingMemory memory(is_starved(seed) ? std::optional(random.below(40)) : std::nullopt);
  World world;
  set_diagnostic_handler([&](const Diagnostic& diagnostic) {
    // An early shutdown reports the failures that other threads have yet to look at.
    if (diagnostic.kind == Diagnostic::Kind::lost_failure && world.is_shutting_down) return;
    if (diagnostic.kind == Diagnostic::Kind::out_of_memory && diagnostic.fatal && memory.has_refused())
      std::_Exit(starved_as_planned);
    fail("a diagnostic: " + diagnostic.message);
  });
  const std::uint64_t jobs_run =
      live_and_shut_down(random, world, workers, is_starved(seed) || random.one_in(2) ? &memory : nullptr);
  set_diagnostic_handler({});
  check(!memory.has_refused(), "an allocation was refused, and nobody was told");
  check(memory.bytes_in_use() == 0, "the scheduler did not give all its memory back");
  return jobs_run;
}

}  // namespace weft::stress
