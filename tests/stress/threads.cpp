// Features that are about where a job runs.
#include <unistd.h>

#include <numeric>
#include <thread>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

// Unlike std::this_thread::get_id(), a compiler cannot reuse its answer across a wait.
pid_t os_thread() { return gettid(); }

Task<> visit_thread(ThreadQueue* queue, pid_t owner, Step step) {
  co_await resume_on(*queue);
  check(os_thread() == owner, "resume_on a ThreadQueue went to another thread");
  co_await resume_on(Priority::normal);
  step.run();
}

}  // namespace

// A timed wait lends no priority, so `max_background` holds for what it waits for.
void use_background(Step& step) {
  World& world = *step.world;
  const bool lends = step.random.one_in(2);
  const auto work = [&world, lends] {
    if (worker_count() == 0) return;
    check(is_worker_thread(), "a plain thread ran background work");
    if (lends) return;
    check(world.background_running.add() <= world.max_background, "too many background jobs ran at once");
    for (int i = 0; i < 4; ++i) os_thread();  // Long enough to overlap with another.
    world.background_running.add(-1);
  };
  std::vector<JobHandle> jobs(step.random.between(1, 4));
  // A wait for a group would lend too.
  for (JobHandle& job : jobs)
    job = schedule({.name = "background", .priority = Priority::background, .group = no_group}, work);
  for (const JobHandle& job : jobs) step.expect(lends ? job.wait() : job.wait_for(std::chrono::hours(1)));
}

void stay_on_thread(Step& step) {
  const StayOnThread stay;
  const pid_t before = os_thread();
  std::vector<int> visits(step.random.between(1, 40));
  parallel_for(visits.size(), [&](std::size_t i) { ++visits[i]; });
  Scope scope({.name = "pinned"});
  for (std::size_t i = 0; i < visits.size(); i += 8)
    scope.spawn([&visits, i] { check(visits[i] == 1, "a pinned loop lost an item"); });
  step.expect(scope.wait());
  check(os_thread() == before, "a job moved inside StayOnThread");
}

void use_per_thread(Step& step) {
  if (!step.world->has_slots_for_all) return;
  PerThread<std::size_t> sums;
  const std::size_t count = step.random.below(200);
  parallel_for(count, [&](std::size_t, unsigned slot) {
    const NoParkGuard guard("slot");
    check(slot == thread_slot(), "a loop passed another thread's slot");
    ++sums.local();
  });
  check(std::accumulate(sums.begin(), sums.end(), std::size_t{0}) == count, "two threads shared a slot");
}

void look_inside(Step& step) {
  const Zone zone("zone");
  give_way(step);
  if (!step.random.one_in(8)) return;
  check(live_stats().workers == worker_count(), "live_stats has the wrong number of workers");
  const std::string state = dump_state();
  if (state.find("Deadlock") != std::string::npos) fail("a report shows a cycle\n" + state);
}

// Nobody waits for these. The thread that submits them may have exited by the time they run.
void detach_jobs(Step& step) {
  const unsigned count = step.random.between(1, 4);
  for (unsigned i = 0; i < count; ++i) {
    step.world->detached_submitted.add();
    const JobOptions options{.name = "detached", .priority = step.priority()};
    schedule(options, [child = step.child(count)] {
      child.run();
      child.world->detached_run.add();
    });
  }
}

void use_thread_queue(Step& step) {
  ThreadQueue queue("own");
  const pid_t owner = os_thread();
  std::vector<Probe> probes(step.random.between(2, 8));
  std::vector<JobHandle> handles;
  for (Probe& probe : probes) {
    JobOptions options{.name = "bound", .priority = step.priority()};
    if (!handles.empty() && step.random.one_in(2)) options.after = handles.back();
    if (step.random.one_in(2)) options.thread = &queue;
    const auto check_thread = [owner, is_bound = options.thread != nullptr] {
      check(!is_bound || os_thread() == owner, "a ThreadQueue's job ran on another thread");
    };
    handles.push_back(schedule(options, probe.job(step.child(probes.size()), check_thread)));
    if (step.random.one_in(4)) queue.pump();
  }
  step.expect(launch(visit_thread(&queue, owner, step.child(probes.size()))).wait());
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const Outcome outcome = handles[i].wait();
    step.expect(outcome);
    probes[i].check_finished(outcome);
  }
}

}  // namespace weft::stress
