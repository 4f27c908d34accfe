// Runnable work gets a worker: when those are falling asleep, and when fibers or background permits are
// short.
#include <array>
#include <map>

#include "scheduler/wake/wake.hpp"
#include "scheduler/worker/find_work.hpp"
#include "small_scheduler.hpp"
#include "weft/event.hpp"
#include "weft/guards.hpp"
#include "weft/this_job.hpp"

namespace model {
namespace {

const Check one_sleeper("sleep.submit_against_falling_asleep", whole_scheduler, [] {
  Plain data;
  Gate done;
  auto job = [&] {
    data.add(1);
    done.open();
  };
  const SmallScheduler scheduler(1);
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
  submit(first);
  submit(second, any_priority());
  both_ran.pass();
});

// A searcher switches a level off only after many misses, so here another thread does it.
const Check level_switched_off("sleep.submit_against_deactivating_the_level", whole_scheduler, [] {
  Gate done;
  auto first = [] {};
  auto second = [&] { done.open(); };
  const Priority priority = any_priority();
  const SmallScheduler scheduler(1);
  const Thread other = outside_thread([&] { deactivate(Inside().slot(), weft::detail::level_of(priority)); });
  submit(first, priority);
  submit(second, priority);
  done.pass();
});

// The look at the queues may miss a job that a thief is carrying off, so the thief must announce it.
const Check stolen_level("sleep.steal_against_deactivating_the_level", {.random_runs = 10'000}, [] {
  constexpr auto level = weft::detail::Level::low;
  std::array<weft::detail::Work, 3> batch;
  Gate queued;
  const SmallScheduler scheduler(0);
  const Inside thief;
  {
    const Thread owner = outside_thread([&] {
      const Inside inside;
      for (weft::detail::Work& job : batch) requeue(inside.slot(), job, Priority::low);
      queued.open();
      pause();  // Gives the thief a start.
      inside.slot().queue(level).jobs.pop();
    });
    const Thread other = outside_thread([&] {
      queued.pass();
      deactivate(Inside().slot(), level);
    });
    queued.pass();
    weft::detail::Thread& thread = *weft::detail::this_fiber().thread;
    const weft::detail::Atomic<bool> never_over;
    const weft::detail::SchedulerStack stack(thread, {&never_over, bit_of(level)});
    find_work(thread, weft::detail::HasFiber::yes);
  }
  require(thief.registry().has_work(thief.registry().active_levels()));
});

// Only the first push is announced, and a thief may carry the second job off with the first.
const Check three_sleepers("sleep.batch_reaches_every_worker", whole_scheduler, [] {
  weft::detail::Atomic<int> started;
  Gate all_started;
  auto job = [&] {
    if (started.fetch_add(1, Order::relaxed) == 2) all_started.open();
    all_started.pass();
  };
  const SmallScheduler scheduler(3);
  const Priority priority = choose(2) == 0 ? Priority::normal : Priority::low;
  for (int i = 0; i < 3; ++i) submit(job, priority);
  all_started.pass();
});

const Check plain_sleeper("sleep.plain_thread_is_woken_for_work", whole_scheduler, [] {
  weft::Event done;
  auto job = [&] { done.set(); };
  const SmallScheduler scheduler(0);
  const Thread submitter = outside_thread([&] { submit(job, any_priority()); });
  done.wait();
});

const Check background_permit("sleep.background_permit_is_passed_on", whole_scheduler, [] {
  Plain under_the_permit;
  Gate done;
  auto urgent = [&] { done.pass(); };
  auto job = [&] {
    under_the_permit.add(1);
    if (under_the_permit.get() == 2) return done.open();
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
    const weft::detail::EnterGuard guard(weft::detail::this_fiber());
    weft::detail::FiberPool& pool = guard.slot().registry.fibers;
    weft::detail::Fiber* const fiber = pool.take(guard.slot());
    if (fiber == nullptr) return;
    stack.add(1);
    pool.put(guard.slot(), *fiber);
  };
  const SmallScheduler scheduler(0, 1);
  const Thread other([&] {
    borrow();
    weft::detail::unregister_this_thread();
  });
  borrow();
});

// The pool grows to its limit while three threads take and return fibers.
const Check pool_traffic("fibers.each_has_one_holder", whole_scheduler, [] {
  std::map<const weft::detail::Fiber*, Plain> stacks;
  const auto borrow_two = [&] {
    const Inside inside;
    weft::detail::FiberPool& pool = inside.registry().fibers;
    const std::array fibers{pool.take(inside.slot()), pool.take(inside.slot())};
    for (weft::detail::Fiber* const fiber : fibers) {
      if (fiber == nullptr) continue;
      stacks[fiber].add(1);
      pool.put(inside.slot(), *fiber);
    }
  };
  const SmallScheduler scheduler(0, 3);
  {
    const Thread first = outside_thread(borrow_two);
    const Thread second = outside_thread(borrow_two);
    borrow_two();
  }
  const weft::detail::FiberPool& pool = Inside().registry().fibers;
  require(pool.size() <= 3 && pool.free_count() == pool.size());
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

const Check last_fiber_used("fibers.last_is_not_kept_for_a_job_without_a_permit", whole_scheduler, [] {
  Gate permit_taken, urgent_ran;
  auto holder = [&] {
    permit_taken.open();
    urgent_ran.pass();
  };
  auto queued = [] {};
  auto urgent = [&] { urgent_ran.open(); };
  const SmallScheduler scheduler(2, 2);
  submit(holder, Priority::background);
  permit_taken.pass();
  submit(queued, Priority::background);
  submit(urgent, Priority::high);
  urgent_ran.pass();
});

const Check permit_yielded("fibers.yield_hands_the_permit_back", whole_scheduler, [] {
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

}  // namespace
}  // namespace model
