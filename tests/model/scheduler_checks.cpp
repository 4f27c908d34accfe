// The whole scheduler, with its real workers, fibers and timers. The check's own thread mostly waits at a
// Gate, where it cannot help, so a job that no worker is woken for is a deadlock.
#include <chrono>
#include <mutex>
#include <optional>

#include "check.hpp"
#include "scheduler/core.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/wait.hpp"
#include "weft/event.hpp"
#include "weft/guards.hpp"
#include "weft/jobs.hpp"
#include "weft/mutex.hpp"
#include "weft/semaphore.hpp"
#include "weft/this_job.hpp"

namespace model {
namespace {

using namespace std::chrono_literals;
using weft::Priority;
namespace jobs = weft::jobs;

constexpr Search whole_scheduler{.random_runs = 3'000};

/// A Scheduler without the layers above it. Declare it after what its jobs use.
class SmallScheduler {
 public:
  explicit SmallScheduler(unsigned workers, unsigned max_fibers = 16) {
    weft::Config config;
    config.workers = workers;
    config.external_threads = 2;
    config.fibers = 0;
    config.max_fibers = max_fibers;
    config.counters = 0;
    config.stack_size = 64 * 1024;
    config.spin = 0us;
    weft::detail::Hooks hooks;
    hooks.abandon_promises = [](bool) {};
    weft::detail::start_scheduler(std::move(config), hooks);
  }

  ~SmallScheduler() {
    weft::detail::shut_down_scheduler(weft::Shutdown::drain);
    weft::detail::destroy_scheduler();
    weft::detail::unregister_this_thread();
  }
};

template <class Body>
bool submit(Body& body, Priority priority = Priority::normal, jobs::Counter* counter = nullptr) {
  return jobs::run({[](void* erased) { (*static_cast<Body*>(erased))(); }, &body}, priority, counter);
}

// A thread starts to skip by itself only after hundreds of jobs.
void maybe_skip_fences() {
  const weft::detail::Lease lease(weft::detail::this_fiber());
  if (choose(2) == 0 && lease.slot().fence.is_fencing()) lease.slot().fence.start_skipping();
}

Priority any_priority() { return static_cast<Priority>(choose(4)); }

const Check one_sleeper("sleep.submit_against_falling_asleep", whole_scheduler, [] {
  Plain data;
  Gate done;
  auto job = [&] {
    data.add(1);
    done.open();
  };
  const SmallScheduler scheduler(1);
  maybe_skip_fences();
  data.add(1);
  submit(job, any_priority());
  done.pass();
});

// The first job keeps its worker until the second has run, so the other worker must come too.
const Check two_sleepers("sleep.wake_is_passed_on", whole_scheduler, [] {
  Gate both_ran;
  auto first = [&] { both_ran.pass(); };
  auto second = [&] { both_ran.open(); };
  const SmallScheduler scheduler(2);
  maybe_skip_fences();
  submit(first);
  submit(second, any_priority());
  both_ran.pass();
});

const Check background_turn("sleep.background_turn_is_passed_on", whole_scheduler, [] {
  Plain under_the_turn;
  Gate done;
  auto urgent = [&] { done.pass(); };
  auto job = [&] {
    under_the_turn.add(1);
    if (under_the_turn.get() == 2) return done.open();
    submit(urgent);
  };
  const SmallScheduler scheduler(2);
  submit(job, Priority::background);
  submit(job, Priority::background);
  done.pass();
});

// The check's thread searches too, so it may be counted on for a job that it is not allowed to run.
const Check plain_searcher("fibers.background_beside_a_plain_searcher", whole_scheduler, [] {
  Gate background_ran;
  weft::Event done;
  auto hog = [&] {
    background_ran.pass();
    done.set();
  };
  auto background = [&] { background_ran.open(); };
  const SmallScheduler scheduler(2);
  const Thread submitter([&] {
    submit(background, Priority::background);
    submit(hog);
    weft::detail::unregister_this_thread();
  });
  done.wait();
});

const Check spare_fiber("fibers.spare_changes_hands", {.random_runs = 2'000}, [] {
  Plain stack;
  const auto borrow = [&] {
    const weft::detail::Lease lease(weft::detail::this_fiber());
    weft::detail::FiberPool& pool = lease.slot().core.fibers;
    weft::detail::Fiber* const fiber = pool.take(lease.slot());
    if (fiber == nullptr) return;
    stack.add(1);
    pool.put(lease.slot(), *fiber);
  };
  const SmallScheduler scheduler(0, 1);
  const Thread other([&] {
    borrow();
    weft::detail::unregister_this_thread();
  });
  borrow();
});

const Check last_fiber("fibers.children_at_the_limit", whole_scheduler, [] {
  Gate done;
  const auto run_and_wait = [](auto& child) {
    jobs::Counter counter;
    submit(child, Priority::normal, &counter);
    counter.wait();
  };
  auto grandchild = [] {};
  auto child = [&] { run_and_wait(grandchild); };
  auto parent = [&] {
    run_and_wait(child);
    done.open();
  };
  const SmallScheduler scheduler(2, 2);
  submit(parent);
  done.pass();
});

const Check last_fiber_used("fibers.last_is_not_kept_for_a_job_without_a_turn", whole_scheduler, [] {
  Gate turn_taken, urgent_ran;
  auto holder = [&] {
    turn_taken.open();
    urgent_ran.pass();
  };
  auto queued = [] {};
  auto urgent = [&] { urgent_ran.open(); };
  const SmallScheduler scheduler(2, 2);
  submit(holder, Priority::background);
  turn_taken.pass();
  submit(queued, Priority::background);
  submit(urgent, Priority::high);
  urgent_ran.pass();
});

const Check turn_yielded("fibers.yield_hands_the_turn_back", whole_scheduler, [] {
  weft::Event event;
  weft::detail::Atomic<bool> done;
  auto poller = [&] {
    event.set();
    for (; !done; pause()) weft::this_job::yield();
  };
  auto pinned = [&] {
    const weft::StayOnThread stay;
    submit(poller, Priority::background);
    event.wait();
    done = true;
  };
  const SmallScheduler scheduler(2);
  submit(pinned, Priority::background);
});

const Check timer_watched("timer.sleeping_job_is_woken", whole_scheduler, [] {
  Gate done;
  auto sleeper = [&] {
    weft::this_job::sleep_for(1ms);
    done.open();
  };
  auto hog = [&] { done.pass(); };
  const SmallScheduler scheduler(2);
  submit(sleeper);
  submit(hog);
  done.pass();
});

// An hour never passes here, so a watcher that misses the earlier deadline sleeps for good.
const Check earlier_timer("timer.earlier_deadline_is_noticed", {.random_runs = 6'000}, [] {
  weft::Event slept;
  Gate done;
  auto patient = [&] {
    slept.wait_for(1h);
    done.open();
  };
  auto sleeper = [&] {
    weft::this_job::sleep_for(1ms);
    slept.set();
  };
  const SmallScheduler scheduler(3);
  submit(patient);
  submit(sleeper);
  done.pass();
});

const Check frozen("park.frozen_wait_stays_readable", {.random_runs = 10'000}, [] {
  weft::Event event;
  Plain description;
  const weft::detail::Fiber& waiter = weft::detail::this_fiber();
  const auto report = [&] {
    const weft::detail::FrozenWaits frozen_waits;
    const weft::detail::Wait* const wait = waiter.waiting;
    if (wait == nullptr) return;
    require(description.get() == 1 && wait->ending != weft::detail::Waiter::Ending::timed_out);
  };
  {
    const Thread reporter([&] {
      report();
      event.set();
      report();
    });
    description.add(1);
    event.wait();
  }
  weft::detail::unregister_this_thread();
});

const Check timed_acquire("timer.against_a_release", whole_scheduler, [] {
  weft::Semaphore semaphore;
  Plain data;
  bool acquired = false;
  auto job = [&] {
    acquired = semaphore.try_acquire_for(1ms);
    if (acquired) data.add(1);
  };
  {
    const SmallScheduler scheduler(2);
    submit(job);
    if (choose(2) == 0) weft::this_job::sleep_for(1ms);
    data.add(1);
    semaphore.release();
  }
  require(semaphore.try_acquire() != acquired);
});

const Check park_and_resume("park.resumed_from_another_thread", whole_scheduler, [] {
  struct {
    jobs::Fiber fiber;
    Gate published;
  } parked;
  Plain data;
  Gate done;
  auto job = [&] {
    data.add(1);
    const auto publish = [](void* context, jobs::Fiber fiber) {
      auto& shared = *static_cast<decltype(parked)*>(context);
      shared.fiber = fiber;
      shared.published.open();
      return true;
    };
    jobs::park(publish, &parked);
    data.add(1);
    require(data.get() == 3);
    done.open();
  };
  const SmallScheduler scheduler(2);
  submit(job);
  parked.published.pass();
  data.add(1);
  jobs::resume(parked.fiber);
  done.pass();
});

const Check counter_on_a_stack("counter.on_the_stack_of_a_job", whole_scheduler, [] {
  Plain first_result, second_result;
  auto first = [&] { first_result.add(1); };
  auto second = [&] { second_result.add(1); };
  auto parent = [&] {
    maybe_skip_fences();
    {
      jobs::Counter children;
      submit(first, Priority::normal, &children);
      submit(second, Priority::normal, &children);
      children.wait();
    }
    require(first_result.get() + second_result.get() == 2);
  };
  const SmallScheduler scheduler(2);
  jobs::Counter counter;
  submit(parent, Priority::normal, &counter);
  counter.wait();
});

const Check shared_by_all("mutex.jobs_and_a_thread", whole_scheduler, [] {
  weft::Mutex mutex;
  Plain visits;
  auto visit = [&] {
    const std::lock_guard lock(mutex);
    visits.add(1);
    weft::this_job::yield();
  };
  const SmallScheduler scheduler(2);
  submit(visit);
  submit(visit);
  visit();
  weft::wait_all();
  require(visits.get() == 3);
});

const Check eviction("shutdown.waits_for_a_lease", {.random_runs = 5'000}, [] {
  Gate has_slot;
  const auto look_inside = [] {
    const weft::detail::Lease lease(weft::detail::this_fiber());
    if (lease) require(!lease.slot().core.idle.counts().needs_wake());
  };
  std::optional<Thread> other;
  const SmallScheduler scheduler(0);
  other.emplace([&] {
    look_inside();
    has_slot.open();
    for (int i = 0; i < 4; ++i) look_inside();
    weft::detail::unregister_this_thread();
  });
  has_slot.pass();
});

// The outsider is still inside weft when the job that it released has ended and the scheduler goes.
const Check outsider("shutdown.against_an_outside_thread", whole_scheduler, [] {
  weft::Event event;
  Plain runs;
  bool accepted = false;
  auto waiter = [&] { event.wait(); };
  auto late = [&] { runs.add(1); };
  {
    std::optional<Thread> other;
    const SmallScheduler scheduler(1);
    submit(waiter);
    other.emplace([&] {
      {
        const weft::detail::Lease lease(weft::detail::this_fiber());
        event.set();
        accepted = submit(late);
      }
      jobs::free_counter(jobs::allocate_counter());
      weft::detail::unregister_this_thread();
    });
    event.wait();
  }
  require(runs.get() == (accepted ? 1 : 0));
});

}  // namespace
}  // namespace model
