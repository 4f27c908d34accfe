// Runnable work gets a worker: when those are falling asleep, and when fibers or background turns are short.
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

}  // namespace
}  // namespace model
