// Timers, parking, waits and shutdown, on the whole scheduler.
#include <mutex>
#include <optional>

#include "scheduler/wait/wait.hpp"
#include "small_scheduler.hpp"
#include "weft/event.hpp"
#include "weft/mutex.hpp"
#include "weft/semaphore.hpp"
#include "weft/this_job.hpp"

namespace model {
namespace {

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
    const weft::detail::FrozenStacks frozen_stacks;
    const weft::detail::Wait* const wait = waiter.waiting.read();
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

const Check eviction("shutdown.waits_for_an_enter_guard", {.random_runs = 5'000}, [] {
  Gate has_slot;
  const auto look_inside = [] {
    const weft::detail::EnterGuard guard(weft::detail::this_fiber());
    if (guard) require(guard.slot().registry.idle.sleepers() == 0);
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
        const weft::detail::EnterGuard guard(weft::detail::this_fiber());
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
