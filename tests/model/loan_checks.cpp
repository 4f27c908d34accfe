// A priority loan reaches its work, also while that is being pushed, stolen or woken.
#include <mutex>

#include "scheduler/wait/lender.hpp"
#include "scheduler/wait/take_back.hpp"
#include "scheduler/wake/submit.hpp"
#include "small_scheduler.hpp"
#include "weft/event.hpp"
#include "weft/future.hpp"
#include "weft/mutex.hpp"
#include "weft/schedule.hpp"

namespace model {
namespace {

using weft::detail::Level;

/// A group with one job of low priority, in a scheduler where nothing runs it. At the end, the job must be
/// queued once, at the priority `high`.
struct LoanTrial {
  ~LoanTrial() {
    const Inside inside;
    const weft::detail::Levels level = bit_of(Level::high);
    require(inside.registry().count_work(weft::detail::all_levels, 2) == 1);
    require(inside.registry().has_work(level & inside.registry().active_levels()));
  }

  void push() { requeue(Inside().slot(), job, Priority::low); }
  void lend(Priority priority) {
    weft::detail::Lender lender(weft::detail::this_fiber(), priority);
    if (!lender.mark(group)) return;
    if (choose(2) == 0) return lender.promote_members(Priority::low, group);
    lender.promote_queued(job, Priority::low);
  }

  const SmallScheduler scheduler{0};
  weft::detail::JobGroup group;
  weft::detail::Work job{.group = &group};
};

const Check loan_against_push("loan.against_a_push", {5'000, 1}, [] {
  LoanTrial trial;
  const Thread pusher = outside_thread([&] { trial.push(); });
  trial.lend(Priority::high);
});

const Check two_loans("loan.two_lenders_against_a_push", {.random_runs = 5'000}, [] {
  LoanTrial trial;
  const Thread first = outside_thread([&] { trial.lend(Priority::normal); });
  const Thread second = outside_thread([&] { trial.lend(Priority::high); });
  trial.push();
});

// The job lies between two others. A thief carries it off with the older, and then empties the victim's
// deque.
const Check loan_against_steal("loan.against_a_steal", {5'000, 1}, [] {
  weft::detail::Work older, newer;
  LoanTrial trial;
  weft::detail::JobDeque* victim = nullptr;
  Gate queued;
  const Thread lender = outside_thread([&] {
    const Inside inside;
    victim = &inside.slot().queue(Level::low).jobs;
    for (weft::detail::Work* const job : {&older, &trial.job, &newer})
      requeue(inside.slot(), *job, Priority::low);
    queued.open();
    trial.lend(Priority::high);
  });
  queued.pass();
  const Inside inside;
  for (int steals = 0; steals < 2; ++steals) {
    const std::lock_guard lock(*victim);
    weft::detail::Work* const first = victim->steal_half(inside.slot().queue(Level::low).jobs);
    require(first != nullptr && first != &trial.job);
  }
});

// The same steals, against a waiter that searches the queues because nobody else can run its job.
const Check search_against_steal("loan.search_for_a_member_against_a_steal", {5'000, 1}, [] {
  weft::detail::JobGroup group;
  weft::detail::Work older, member{.group = &group}, newer;
  weft::detail::JobDeque* victim = nullptr;
  Gate queued;
  int takers = 0;
  const SmallScheduler scheduler(0);
  {
    const Thread waiter = outside_thread([&] {
      const Inside inside;
      victim = &inside.slot().queue(Level::low).jobs;
      for (weft::detail::Work* const job : {&older, &member, &newer})
        requeue(inside.slot(), *job, Priority::low);
      queued.open();
      if (find_member(weft::detail::this_fiber(), &group, bit_of(Level::low), true).work == &member) ++takers;
    });
    queued.pass();
    const Inside inside;
    for (int steals = 0; steals < 2; ++steals) {
      const std::lock_guard lock(*victim);
      if (victim->steal_half(inside.slot().queue(Level::low).jobs) == &member) ++takers;
    }
  }
  require(takers == 1);
});

/// Keeps the only background permit, so that other background work runs only if it is lent a priority.
class PermitHog {
 public:
  void start() {
    submit(*this, Priority::background);
    started_.pass();
  }
  void stop() { stopped_.open(); }

  void operator()() {
    started_.open();
    stopped_.pass();
  }

 private:
  Gate started_, stopped_;
};

const Check loan_against_release("loan.against_the_release_of_a_dependent", whole_scheduler, [] {
  PermitHog hog;
  const SmallScheduler scheduler(2);
  hog.start();
  weft::Promise<void> promise;
  const weft::JobHandle job =
      weft::schedule({.priority = Priority::background, .after = promise.get_future()}, [] {});
  const Thread keeper = outside_thread([&] { promise.set_value(); });
  job.wait();
  hog.stop();
});

// The holder is parked, and another thread wakes it while the waiter lends.
const Check loan_against_wake("loan.against_the_wake_of_a_mutex_holder", whole_scheduler, [] {
  PermitHog hog;
  weft::Mutex mutex;
  weft::Event go_on;
  Gate locked;
  Plain visits;
  auto holder = [&] {
    const std::lock_guard lock(mutex);
    locked.open();
    go_on.wait();
    visits.add(1);
  };
  const SmallScheduler scheduler(2);
  submit(holder, Priority::background);
  locked.pass();
  hog.start();
  const Thread waker = outside_thread([&] { go_on.set(); });
  const std::lock_guard lock(mutex);
  require(visits.get() == 1);
  hog.stop();
});

}  // namespace
}  // namespace model
